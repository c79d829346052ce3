//! `gridrule lsp`, over standard input and output.

use std::io::{BufRead, BufReader, Read, Write};
use std::process::{Child, ChildStdout, Command, Stdio};

use serde_json::{Value, json};

use crate::support::{BINARY, Folder};

const URI: &str = "file:///mine.rules";

/// `🔥` is two UTF-16 units, and each Hangul syllable one.
const RULES: &str = "\
cell 불 = '🔥'  # burning\r
cell 나무 = 'T'\r
range reach = cross(2) blocked by 불\r
let near = count(불 in reach)\r
rule 나무 -> 불 when near > 0\r
print \"🔥 {count(불)}\"\r
";

struct Editor {
    server: Child,
    replies: BufReader<ChildStdout>,
    /// Those last published.
    diagnostics: Value,
}

impl Editor {
    fn start() -> Editor {
        Editor::start_with(&[])
    }

    fn start_with(flags: &[&str]) -> Editor {
        let mut command = Command::new(BINARY);
        let mut server = command
            .arg("lsp")
            .args(flags)
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .unwrap();
        let replies = BufReader::new(server.stdout.take().unwrap());
        Editor { server, replies, diagnostics: Value::Null }
    }

    fn with(text: &str) -> Editor {
        let mut editor = Editor::start();
        editor.request("initialize", json!({ "capabilities": {} }));
        editor.send(json!({ "method": "initialized", "params": {} }));
        editor.notify(
            "didOpen",
            json!({ "textDocument": { "uri": URI, "version": 1, "text": text } }),
        );
        editor
    }

    fn send(&mut self, mut message: Value) {
        message["jsonrpc"] = "2.0".into();
        self.send_body(&message.to_string());
    }

    fn send_body(&mut self, body: &str) {
        let input = self.server.stdin.as_mut().unwrap();
        write!(input, "Content-Length: {}\r\n\r\n{body}", body.len()).unwrap();
    }

    fn receive(&mut self) -> Value {
        let mut header = String::new();
        while !header.ends_with("\r\n\r\n") {
            assert!(self.replies.read_line(&mut header).unwrap() > 0, "the server has ended");
        }
        let mut body =
            vec![0; header.trim().strip_prefix("Content-Length: ").unwrap().parse().unwrap()];
        self.replies.read_exact(&mut body).unwrap();
        serde_json::from_slice(&body).unwrap()
    }

    fn notify(&mut self, method: &str, params: Value) {
        self.send(json!({ "method": format!("textDocument/{method}"), "params": params }));
        self.diagnostics = self.receive()["params"]["diagnostics"].take();
    }

    fn change_to(&mut self, text: &str) {
        self.notify(
            "didChange",
            json!({ "textDocument": { "uri": URI }, "contentChanges": [{ "text": text }] }),
        );
    }

    /// The result, or the error.
    fn request(&mut self, method: &str, params: Value) -> Value {
        self.send(json!({ "id": 7, "method": method, "params": params }));
        let reply = self.receive();
        reply.get("error").unwrap_or(&reply["result"]).clone()
    }

    fn ask(&mut self, method: &str, mut params: Value) -> Value {
        params["textDocument"] = json!({ "uri": URI });
        self.request(&format!("textDocument/{method}"), params)
    }

    fn ask_at(&mut self, method: &str, line: u32, character: u32) -> Value {
        self.ask(method, json!({ "position": { "line": line, "character": character } }))
    }

    fn hover(&mut self, line: u32, character: u32) -> String {
        self.ask_at("hover", line, character)["contents"]["value"].as_str().unwrap().to_owned()
    }

    fn rename(&mut self, line: u32, character: u32, name: &str) -> Value {
        self.ask(
            "rename",
            json!({ "position": { "line": line, "character": character }, "newName": name }),
        )
    }
}

impl Drop for Editor {
    fn drop(&mut self) {
        // This closes its input, which ends it.
        self.server.wait().unwrap();
    }
}

fn range(line: u32, start: u32, end: u32) -> Value {
    json!({ "start": { "line": line, "character": start }, "end": { "line": line, "character": end } })
}

fn applied(text: &str, edits: &Value) -> String {
    let offset = |position: &Value| {
        let lines = text.split_inclusive('\n').take(position["line"].as_u64().unwrap() as usize);
        lines.flat_map(str::encode_utf16).count() + position["character"].as_u64().unwrap() as usize
    };
    let mut units: Vec<u16> = text.encode_utf16().collect();
    for edit in edits.as_array().unwrap().iter().rev() {
        let old = offset(&edit["range"]["start"])..offset(&edit["range"]["end"]);
        units.splice(old, edit["newText"].as_str().unwrap().encode_utf16());
    }
    String::from_utf16(&units).unwrap()
}

#[test]
fn diagnostics_follow_the_typing_and_their_fixes_mend_it() {
    let mut editor = Editor::with(RULES);
    assert_eq!(editor.diagnostics, json!([]));
    let wrong = RULES.replace("{count", "{cuont");
    editor.change_to(&wrong);
    assert_eq!(editor.diagnostics[0]["range"], range(5, 11, 16));
    assert_eq!(
        editor.diagnostics[0]["message"],
        "unknown function `cuont`\nhelp: did you mean `count`?"
    );
    assert_eq!(editor.ask("codeAction", json!({ "range": range(4, 0, 0) })), json!([]));
    let actions = editor.ask("codeAction", json!({ "range": range(5, 0, 0) }));
    assert_eq!(actions[0]["title"], "Change `cuont` to `count`");
    assert_eq!(applied(&wrong, &actions[0]["edit"]["changes"][URI]), RULES);
    editor.notify("didClose", json!({ "textDocument": { "uri": URI } }));
    assert_eq!(editor.diagnostics, json!([]));
}

#[test]
fn hover_tells_what_a_word_is() {
    let mut editor = Editor::with(RULES);
    assert_eq!(
        editor.hover(4, 11),
        "```gridrule\ncell 불 = '🔥'\n```\n\nburning\n\na truth, per-cell"
    );
    assert!(editor.hover(4, 19).ends_with("an integer, per-cell"));
    assert!(editor.hover(5, 12).ends_with("`count(C for k in 1..n)`.\n\nan integer, whole-grid"));
    assert!(editor.hover(4, 1).contains("the first rule that matches"));
    assert!(
        editor.hover(3, 24).contains(". . ? . .\n. . # . .\n? # o # ?\n. . # . .\n. . ? . .\n")
    );
    assert_eq!(editor.ask_at("hover", 4, 9), Value::Null);
    assert_eq!(editor.ask_at("hover", 99, 99), Value::Null);
}

#[test]
fn a_picture_shows_the_cells_that_a_run_feels() {
    for shape in
        ["star(2)", "box(2)", "diamond(2)", "disc(2.3)", "knight", "up_left(2) + offsets((1, -2))"]
    {
        let rules = format!(
            "range r = {shape}\nfill grid[5, 5]\nlet at_ = any([2, 2] in r)\nprint grid of if [2, 2] then 'o' else if at_ then '#' else '.' joined by \" \""
        );
        // Those that feel the centre are the range, turned about it.
        let felt = Folder::with_rules(&rules).gridrule("run mine.rules").printed();
        let felt: String = felt.trim_end().chars().rev().collect();
        assert!(
            Editor::with(&rules).hover(0, 6).contains(&format!("text\n{felt}\n```")),
            "{shape}"
        );
    }
}

#[test]
fn completion_offers_what_fits_in_an_unfinished_file() {
    let mut editor = Editor::with("");
    for (typed, offered, withheld) in [
        ("ru", "rule", "near"),
        ("rule 나무 -> ", "불", "near"),
        ("rule 나무 ->\n  ", "move", "rule"),
        ("print count(불 in re", "reach", "count"),
        ("stop when stable { print ne", "near", "reach"),
        ("cell ash color ", "gray", "불"),
    ] {
        editor.change_to(&format!("{RULES}{typed}"));
        let items = editor.ask_at("completion", 99, 0);
        let has = |label| items.as_array().unwrap().iter().any(|item| item["label"] == label);
        assert!(has(offered) && !has(withheld), "{typed}");
    }
    assert_eq!(editor.ask_at("completion", 0, 20), json!([]));
}

#[test]
fn a_name_leads_to_its_declaration_and_its_uses() {
    let mut editor = Editor::with(RULES);
    assert_eq!(editor.ask_at("definition", 5, 17), json!({ "uri": URI, "range": range(0, 5, 6) }));
    assert_eq!(editor.ask_at("references", 0, 5).as_array().unwrap().len(), 4);
    assert_eq!(editor.ask_at("definition", 3, 12), Value::Null);
}

#[test]
fn renaming_changes_every_use_and_never_the_meaning() {
    let mut editor = Editor::with(RULES);
    assert_eq!(editor.ask_at("prepareRename", 4, 6), range(4, 5, 7));
    assert_eq!(
        applied(RULES, &editor.rename(4, 11, "fire")["changes"][URI]),
        RULES.replace('불', "fire")
    );
    let text = "field h = 1\nrange h = star\nprint sum(h + row), max(size(h))\n";
    editor.change_to(text);
    assert_eq!(
        applied(text, &editor.rename(1, 6, "r")["changes"][URI]),
        text.replace("e h", "e r").replace("(h))", "(r))")
    );
    for (name, why) in [("row", "already means"), ("when", "reserved"), ("a b", "not a name")] {
        assert!(editor.rename(0, 6, name)["message"].as_str().unwrap().contains(why), "{name}");
    }
    editor.change_to(&format!("{text}print h +"));
    assert!(editor.rename(0, 6, "g")["message"].as_str().unwrap().contains("errors"));
}

#[test]
fn formatting_keeps_line_ends_and_leaves_a_wrong_file() {
    let untidy = RULES.replace(" -> ", "->");
    let mut editor = Editor::with(&untidy);
    assert_eq!(applied(&untidy, &editor.ask("formatting", json!({}))), RULES);
    editor.change_to("print  nothing");
    assert_eq!(editor.ask("formatting", json!({})), Value::Null);
}

#[test]
fn a_word_is_coloured_by_its_meaning() {
    let mut editor = Editor::start();
    let legend = editor.request("initialize", json!({}))["capabilities"]["semanticTokensProvider"]
        ["legend"]
        .take();
    let text = "cell start = '🔥' # 불\nprint \"{count(start)}!\"";
    editor.notify("didOpen", json!({ "textDocument": { "uri": URI, "text": text } }));
    let data: Vec<usize> =
        serde_json::from_value(editor.ask("semanticTokens/full", json!({}))["data"].take())
            .unwrap();
    let show = |token: &[usize]| {
        format!("{:?} {}", &token[..3], legend["tokenTypes"][token[3]].as_str().unwrap())
    };
    let wanted = [
        "[0, 0, 4] keyword",
        "[0, 5, 5] enumMember",
        "[0, 6, 1] operator",
        "[0, 2, 4] string",
        "[0, 5, 3] comment",
        "[1, 0, 5] keyword",
        "[0, 6, 2] string",
        "[0, 2, 5] function",
        "[0, 5, 1] string",
        "[0, 1, 5] enumMember",
        "[0, 5, 4] string",
    ];
    assert_eq!(data.chunks(5).map(show).collect::<Vec<_>>(), wanted);
}

#[test]
fn the_server_keeps_to_the_protocol() {
    let mut editor = Editor::start();
    assert_eq!(editor.ask_at("hover", 0, 0)["code"], -32002);
    editor.request("initialize", json!({}));
    assert_eq!(editor.ask_at("hover", 0, 0)["code"], -32602);
    assert_eq!(editor.request("workspace/symbol", json!({}))["code"], -32601);
    assert_eq!(editor.request("shutdown", Value::Null), Value::Null);
    editor.send(json!({ "method": "exit" }));
    assert_eq!(editor.server.wait().unwrap().code(), Some(0));
    Folder::new().gridrule("lsp --stdio").says(1, &[]);
    Folder::new().gridrule_on("lsp", "hello\n").says(2, &["Language Server Protocol"]);
}

#[test]
fn a_malformed_message_is_answered_and_no_edit_comes_from_an_outdated_text() {
    let mut editor = Editor::with("print   1\n");
    for (body, code) in [("{", -32700), ("[]", -32600), (r#"{"id": 1}"#, -32600)] {
        editor.send_body(body);
        assert_eq!(editor.receive()["error"]["code"], code, "{body}");
    }
    assert_eq!(editor.ask("formatting", json!({}))[0]["newText"], "print 1\n");
    editor.send_body(r#"{"method": "textDocument/didChange", "params": {"text": "\ud83d"}}"#);
    assert_eq!(editor.receive()["error"]["code"], -32700);
    assert_eq!(editor.ask("formatting", json!({}))["code"], -32602);
    editor.change_to("print   2\n");
    assert_eq!(editor.ask("formatting", json!({}))[0]["newText"], "print 2\n");

    let huge = "Content-Length: 99999999999999\r\n\r\n{}";
    Folder::new().gridrule_on("lsp", huge).says(2, &["ends inside it"]);
}

#[test]
fn a_change_may_name_a_range() {
    let mut editor = Editor::with("print   1\n");
    let [start, end] = [8, 9].map(|character| json!({ "line": 0, "character": character }));
    let change = json!({ "range": { "start": start, "end": end }, "text": "23" });
    editor
        .notify("didChange", json!({ "textDocument": { "uri": URI }, "contentChanges": [change] }));
    assert_eq!(editor.ask("formatting", json!({}))[0]["newText"], "print 23\n");
}

#[test]
fn a_comment_stays_text_in_a_hover() {
    let rules = "param n = 1 # ![a](b) <i>\nprint n\n";
    assert!(Editor::with(rules).hover(1, 6).contains(r"!\[a\](b) \<i\>"));

    let mut editor = Editor::start();
    let plain = json!({ "textDocument": { "hover": { "contentFormat": ["plaintext"] } } });
    editor.request("initialize", json!({ "capabilities": plain }));
    editor.change_to(rules);
    assert_eq!(editor.ask_at("hover", 1, 6)["contents"]["kind"], "plaintext");
    assert!(editor.hover(1, 6).starts_with("param n = 1\n\n![a](b) <i>\n"));
}

#[cfg(unix)]
#[test]
fn the_server_ends_with_the_editors_process() {
    let mut editor = Command::new("cat").stdin(Stdio::piped()).spawn().unwrap();
    let mut session =
        Editor::start_with(&["--stdio", &format!("--clientProcessId={}", editor.id())]);
    session.request("initialize", json!({}));
    editor.wait().unwrap();
    let _input = session.server.stdin.take();
    assert_eq!(session.server.wait().unwrap().code(), Some(1));
}
