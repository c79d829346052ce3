//! The protocol's side: a session with an editor, on a pair of streams.

use std::io::{self, BufRead, Write};

use gen_lsp_types::{
    CodeActionKind, CodeActionOptions, InitializeResult, PublishDiagnosticsParams, RenameOptions,
    SemanticTokensOptions, ServerCapabilities, ServerInfo, TextDocumentSyncKind,
    TextDocumentSyncOptions,
};
use lsp_server::{ErrorCode, Message, Notification, Request, Response};
use rustc_hash::FxHashMap;
use serde_json::{Value, from_value, json};

use super::{Document, highlight, transport};

type Answer = Result<Value, (ErrorCode, String)>;

#[derive(Default, PartialEq)]
enum Stage {
    #[default]
    Starting,
    Serving,
    ShutDown,
}

#[derive(Default)]
struct Server {
    stage: Stage,
    /// The editor has said that it cannot show Markdown in a hover.
    needs_plain_text: bool,
    documents: FxHashMap<String, Document>,
}

/// Serves until the editor leaves, and says whether it asked for a shutdown first.
pub(crate) fn serve(input: &mut impl BufRead, output: &mut impl Write) -> io::Result<bool> {
    let mut server = Server::default();
    while let Some(frame) = transport::read(input)? {
        let message = match frame {
            Ok(message) => message,
            Err(malformed) => {
                // Edits made from an outdated text would undo the change that was missed.
                if malformed.may_be_a_change {
                    server.documents.clear();
                }
                malformed.write(output)?;
                continue;
            }
        };
        let reply: Option<Message> = match message {
            Message::Request(request) => Some(server.respond(request).into()),
            Message::Notification(note) if note.method == "exit" => break,
            Message::Notification(note) => server.take_note(&note).map(Message::from),
            Message::Response(_) => None,
        };
        reply.map_or(Ok(()), |reply| reply.write(output))?;
    }
    Ok(server.stage == Stage::ShutDown)
}

fn introduction() -> InitializeResult {
    let sync = TextDocumentSyncOptions {
        open_close: Some(true),
        change: Some(TextDocumentSyncKind::Full),
        ..Default::default()
    };
    let kinds = Some(vec![CodeActionKind::QuickFix]);
    let actions = CodeActionOptions { code_action_kinds: kinds, ..Default::default() };
    let rename = RenameOptions { prepare_provider: Some(true), ..Default::default() };
    let (legend, full) = (highlight::legend(), Some(true.into()));
    let tokens = SemanticTokensOptions { legend, full, ..Default::default() };
    let capabilities = ServerCapabilities {
        text_document_sync: Some(sync.into()),
        code_action_provider: Some(actions.into()),
        completion_provider: Some(Default::default()),
        definition_provider: Some(true.into()),
        document_formatting_provider: Some(true.into()),
        hover_provider: Some(true.into()),
        references_provider: Some(true.into()),
        rename_provider: Some(rename.into()),
        semantic_tokens_provider: Some(tokens.into()),
        ..Default::default()
    };
    let version = Some(env!("CARGO_PKG_VERSION").into());
    InitializeResult {
        capabilities,
        server_info: Some(ServerInfo { name: "gridrule".into(), version }),
    }
}

impl Server {
    fn respond(&mut self, Request { id, method, params }: Request) -> Response {
        let refuse = |code, why: &str| Err((code, why.to_owned()));
        let answer = match (&self.stage, method.as_str()) {
            (Stage::Starting, "initialize") => {
                self.stage = Stage::Serving;
                let formats =
                    params["capabilities"]["textDocument"]["hover"]["contentFormat"].as_array();
                self.needs_plain_text =
                    formats.is_some_and(|all| !all.contains(&"markdown".into()));
                Ok(json!(introduction()))
            }
            (Stage::Starting, _) => {
                refuse(ErrorCode::ServerNotInitialized, "`initialize` comes first")
            }
            (Stage::ShutDown, _) => refuse(ErrorCode::InvalidRequest, "the server is shut down"),
            (Stage::Serving, "initialize") => {
                refuse(ErrorCode::InvalidRequest, "`initialize` comes only once")
            }
            (Stage::Serving, "shutdown") => {
                self.stage = Stage::ShutDown;
                Ok(Value::Null)
            }
            (Stage::Serving, _) => self.answer(&method, &params),
        };
        match answer {
            Ok(result) => Response::new_ok(id, result),
            Err((code, message)) => Response::new_err(id, code as i32, message),
        }
    }

    fn answer(&self, method: &str, params: &Value) -> Answer {
        let invalid = |why: &str| (ErrorCode::InvalidParams, why.to_owned());
        let document = || {
            let uri = params["textDocument"]["uri"].as_str().unwrap_or_default();
            self.documents.get(uri).ok_or_else(|| invalid("this document is not open"))
        };
        // Only what is used is read, so that a request is not refused for a part that it lacks.
        let at = || {
            let position = from_value(params["position"].clone());
            Ok(document()?.offset(position.map_err(|_| invalid("no position"))?))
        };
        Ok(match method.strip_prefix("textDocument/").unwrap_or_default() {
            "codeAction" => {
                let range = from_value(params["range"].clone()).map_err(|_| invalid("no range"))?;
                json!(document()?.actions(document()?.span(range)))
            }
            "completion" => json!(document()?.completions(at()?)),
            "definition" => json!(document()?.definition(at()?)),
            "formatting" => json!(document()?.formatting()),
            "hover" => json!(document()?.hover(at()?, self.needs_plain_text)),
            "prepareRename" => json!(document()?.renamable(at()?)),
            "references" => {
                let with_declaration = params["context"]["includeDeclaration"] == true;
                json!(document()?.references(at()?, with_declaration))
            }
            "rename" => {
                let name = params["newName"].as_str().ok_or_else(|| invalid("no new name"))?;
                let edit = document()?.rename(at()?, name);
                json!(edit.map_err(|why| (ErrorCode::RequestFailed, why))?)
            }
            "semanticTokens/full" => json!(document()?.highlights()),
            _ => return Err((ErrorCode::MethodNotFound, format!("`{method}` is not supported"))),
        })
    }

    /// A document's text after some changes, unless they leave it unknown.
    fn changed(&self, uri: &str, changes: &Value) -> Option<String> {
        let mut text = self.documents.get(uri).map(|document| document.text.clone());
        for change in changes.as_array()? {
            let new = change["text"].as_str()?;
            // The server asks for whole texts, but the protocol lets a change name a range.
            text = match &change["range"] {
                Value::Null => Some(new.to_owned()),
                range => text.and_then(|mut text| {
                    let span = Document::new(uri, &text).span(from_value(range.clone()).ok()?);
                    text.replace_range(span.start..span.end, new);
                    Some(text)
                }),
            };
        }
        text
    }

    /// Follows a change to a document, and gives its new diagnostics.
    fn take_note(
        &mut self,
        Notification { method, params }: &Notification,
    ) -> Option<Notification> {
        let about = &params["textDocument"];
        let uri = about["uri"].as_str().filter(|_| self.stage == Stage::Serving)?;
        let text = match method.as_str() {
            "textDocument/didOpen" => about["text"].as_str().map(str::to_owned),
            "textDocument/didChange" => self.changed(uri, &params["contentChanges"]),
            "textDocument/didClose" => None,
            _ => return None,
        };
        let mut published =
            PublishDiagnosticsParams { uri: uri.into(), version: None, diagnostics: Vec::new() };
        if let Some(text) = text {
            let document = Document::new(uri, &text);
            published.diagnostics = document.diagnostics();
            published.version = from_value(about["version"].clone()).ok();
            self.documents.insert(uri.to_owned(), document);
        } else {
            self.documents.remove(uri);
        }
        Some(Notification::new("textDocument/publishDiagnostics".to_owned(), published))
    }
}
