//! Good and bad rule files, changed token by token.

use std::fs;
use std::path::Path;

use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::RngSeed;

use super::rule_file;
use crate::check::check;
use crate::diagnostic::{Span, line_and_column};
use crate::syntax::format::format;
use crate::syntax::{Token, TokenKind, tokens, words};

const SIGNS: &str = "( ) [ ] { } , : -> = == .. | - + // ?? ; && ' \" \"\"\" # \\ \n \r \0 ‘ 물 0 1.5 'a' \"{row}\" _ inf cross count";

fn files_in(folders: &[&str]) -> Vec<String> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let entries = folders.iter().flat_map(|folder| fs::read_dir(root.join(folder)).unwrap());
    let mut paths: Vec<_> = entries.map(|entry| entry.unwrap().path()).collect();
    paths.retain(|path| path.extension().is_some_and(|extension| extension == "rules"));
    paths.sort();
    paths.iter().map(|path| fs::read_to_string(path).unwrap()).collect()
}

fn tokens_of(text: &str) -> Vec<Token<'_>> {
    tokens(text, Span::new(0, text.len())).collect()
}

fn edited(text: &str, span: Span, new: &str) -> String {
    [&text[..span.start], new, &text[span.end..]].concat()
}

#[test]
fn one_wrong_token_is_reported_on_its_line_or_the_next() {
    let (mut tried, mut misses) = (0, Vec::new());
    for text in files_in(&["rules"]) {
        let mut tokens = tokens_of(&text);
        tokens.retain(Token::is_code);
        for (token, next) in tokens.iter().zip(tokens.iter().skip(1).map(Some).chain([None])) {
            let swapped = next.map(|next| {
                let gap = &text[token.span.end..next.span.start];
                let gap = if gap.is_empty() { " " } else { gap };
                edited(&text, token.span.to(next.span), &[next.text, gap, token.text].concat())
            });
            let doubled = edited(&text, token.span, &format!("{0} {0}", token.text));
            for changed in [edited(&text, token.span, " "), doubled].into_iter().chain(swapped) {
                tried += 1;
                let found = check(&changed).diagnostics;
                let Some(first) = found.iter().find(|each| !each.is_warning()) else { continue };
                let line = line_and_column(&text, token.span.start).0;
                let reported = line_and_column(&changed, first.labels[0].span.start).0;
                if !(line..=line + 1).contains(&reported) {
                    misses.push(format!("{} on {line}, {reported}: {}", token.text, first.message));
                }
            }
        }
    }
    println!("{} of {tried} are reported elsewhere: {misses:#?}", misses.len());
    assert!(tried > 900 && misses.len() * 20 <= tried);
}

#[test]
fn every_fix_mends_its_mistake() {
    let mut fixed = 0;
    for text in files_in(&["tests/mistakes"]) {
        let [mistake] = &check(&text).diagnostics[..] else { continue };
        let Some(fix) = &mistake.fix else { continue };
        let mended = edited(&text, fix.span, &fix.text);
        assert_eq!(check(&mended).diagnostics, [], "{mended}");
        fixed += 1;
    }
    assert!(fixed >= 20, "{fixed}");
}

fn piece() -> impl Strategy<Value = &'static str> {
    let statements: Vec<_> = words::STATEMENTS.iter().map(|keyword| keyword.word).collect();
    let signs: Vec<_> = SIGNS.split(' ').collect();
    prop_oneof![1 => Just(""), 1 => select(statements), 1 => select(words::INNER), 3 => select(signs)]
}

fn seeded(cases: u32) -> ProptestConfig {
    ProptestConfig {
        cases,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    }
}

proptest! {
    #![proptest_config(seeded(600))]

    #[test]
    fn a_damaged_file_is_explained_or_formatted(
        mut text in select(files_in(&["rules", "tests/mistakes", "tests/semantics"])),
        edits in prop::collection::vec((any::<Index>(), piece(), any::<bool>()), 1..4),
    ) {
        for (index, piece, replaces) in edits {
            let mut span = index.get(&tokens_of(&text)).span;
            span.end = if replaces { span.end } else { span.start };
            text = edited(&text, span, &format!("{piece} "));
        }
        rule_file(text.as_bytes());
    }
}

proptest! {
    #![proptest_config(seeded(150))]

    #[test]
    fn spacing_makes_no_difference_to_the_formatted_file(
        text in select(files_in(&["rules", "rules/examples", "tests/semantics"])),
        gaps in prop::collection::vec(select(&["", "", " ", "   ", "\t", "\u{a0}"][..]), 31),
    ) {
        let tokens = tokens_of(&text);
        let mut spaced = text.clone();
        for (pair, gap) in tokens.windows(2).zip(gaps.iter().cycle()).collect::<Vec<_>>().into_iter().rev() {
            let is_fixed = |token: &Token| token.text == ".." || token.kind == TokenKind::Comment;
            if !pair.iter().any(is_fixed) && pair[1].text != "[" {
                spaced.insert_str(pair[1].span.start, gap);
            }
        }
        rule_file(spaced.as_bytes());
        prop_assert_eq!(format(&spaced), format(&text));
    }
}
