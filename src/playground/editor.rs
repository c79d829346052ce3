//! The language server's answers about the rules, and what the page's controls need to know of them.

use gen_lsp_types::Position;
use serde_json::{Value, json};

use super::problem::Problems;
use crate::input::FirstGrid;
use crate::library::Rules;
use crate::lsp::{Document, highlight};
use crate::program::{Example, Param, ParamId};

#[derive(Default)]
pub(super) struct Editor(Option<Document>);

impl Editor {
    fn open(&mut self, rules: &str) -> &Document {
        self.0.take_if(|document| document.text != rules);
        self.0.get_or_insert_with(|| Document::new("rules", rules))
    }

    pub fn analysis(&mut self, rules: &str) -> Value {
        let document = self.open(rules);
        let found = &document.outline.diagnostics;
        let problems = found.iter().map(|diagnostic| {
            let mut problem = Problems::entry(diagnostic, rules);
            problem["fix"] = json!(diagnostic.fix.as_ref().map(|fix| {
                json!({ "title": document.title(fix), "range": document.range(fix.span), "text": fix.text })
            }));
            problem
        });
        json!({
            "tokenTypes": highlight::legend().token_types,
            "tokens": json!(document.highlights())["data"].take(),
            "problems": problems.collect::<Value>(),
            "file": Rules::compile(rules).ok().as_ref().map(described),
        })
    }

    pub fn hover(&mut self, rules: &str, at: Position) -> Value {
        let document = self.open(rules);
        json!(document.hover(document.offset(at), false))
    }

    pub fn completions(&mut self, rules: &str, at: Position) -> Value {
        let document = self.open(rules);
        json!(document.completions(document.offset(at)))
    }

    pub fn formatting(&mut self, rules: &str) -> Value {
        json!(self.open(rules).formatting())
    }
}

/// Seeds and values go as text, since JavaScript's numbers have only 53 bits.
fn described(rules: &Rules) -> Value {
    let program = rules.program();
    let param = |param: &Param| json!({ "name": param.name, "type": param.ty.described(), "value": param.default.to_string() });
    let example = |example: &Example| {
        let name = |param: ParamId| program.params[param.index()].name.clone();
        let params = example.params.iter().map(|(param, value)| (name(*param), value.to_string()));
        json!({
            "name": example.name,
            "input": example.input,
            "seed": example.seed.to_string(),
            "params": params.collect::<Value>(),
        })
    };
    json!({
        "params": program.params.iter().map(param).collect::<Value>(),
        "examples": program.examples.iter().map(example).collect::<Value>(),
        "readsGrid": FirstGrid::of(program).is_some(),
        "plan": rules.explain_plan(),
    })
}
