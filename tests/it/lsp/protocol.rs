//! The life cycle, capabilities, bad messages and files on disk.

use lsp_server::ErrorCode;

use super::*;

fn refusal(editor: &mut Editor, method: &str, params: Value) -> i32 {
    editor.request(method, params).unwrap_err().code
}

#[test]
fn the_life_cycle_follows_the_specification() {
    let folder = TempDir::new().unwrap();
    let mut editor = Editor::spawn(PROGRAM.as_ref(), folder.path());
    let search = json!({"query": ""});
    assert_eq!(
        refusal(&mut editor, "workspace/symbol", search.clone()),
        ErrorCode::ServerNotInitialized as i32
    );
    let mut editor = editor.initialize(json!({}), Value::Null);
    assert_eq!(refusal(&mut editor, "initialize", json!({})), ErrorCode::InvalidRequest as i32);
    assert_eq!(editor.request("shutdown", Value::Null).unwrap(), Value::Null);
    assert_eq!(refusal(&mut editor, "workspace/symbol", search), ErrorCode::InvalidRequest as i32);
    editor.notify("exit", Value::Null);
    assert_eq!(editor.server.wait().unwrap().code(), Some(0));

    let mut editor = start(folder.path(), json!({}));
    editor.notify("exit", Value::Null);
    assert_eq!(editor.server.wait().unwrap().code(), Some(1));
}

#[test]
fn bad_messages_do_not_stop_the_server() {
    let (mut editor, _folder) = editing(PLANT, modern());
    editor.write(b"Content-Length: 5\r\n\r\n{oops");
    editor.notify("textDocument/didChange", json!({"textDocument": 1}));
    editor.notify("$/unheardOf", json!({}));
    assert_eq!(refusal(&mut editor, "$/unheardOf", json!({})), ErrorCode::MethodNotFound as i32);
    assert_eq!(
        refusal(&mut editor, "textDocument/hover", json!({})),
        ErrorCode::InvalidParams as i32
    );
    let mut params = editor.cursor("|package");
    params["position"] = json!({"line": 9999, "character": 9999});
    assert_eq!(editor.request("textDocument/definition", params).unwrap(), Value::Null);
    assert_eq!(editor.settle("unknown.aadl"), Value::Null);
    assert_eq!(editor.codes(FILE), ["reorder"]);
}

#[test]
fn every_request_is_answered_once_whatever_overtakes_it() {
    let (mut editor, _folder) = editing(PLANT, modern());
    for round in 0..20 {
        editor.splice(FILE, 0..0, " ");
        let id = editor.post("textDocument/codeAction", editor.cursor("fe|ed: port"));
        let expected = if round % 2 == 0 {
            editor.notify("$/cancelRequest", json!({"id": id}));
            ErrorCode::RequestCanceled
        } else {
            editor.splice(FILE, 0..1, "");
            ErrorCode::ContentModified
        };
        match editor.answer(id) {
            Ok(actions) => assert!(!list(&actions).is_empty()),
            Err(error) => assert_eq!(error.code, expected as i32),
        }
    }
    editor.settle(FILE);
    assert!(editor.responses.is_empty());
    assert_eq!(editor.codes(FILE), ["reorder"]);
}

#[test]
fn a_client_gets_nothing_that_it_did_not_announce() {
    let spare = format!("{BASE}Chaotic::RateTolerant => true applies to app.act;");
    let (mut editor, _folder) = editing(&PLANT.replace(BASE, &spare), json!({}));
    let offered = &editor.offer["capabilities"];
    assert_eq!(
        [&offered["codeActionProvider"], &offered["semanticTokensProvider"]],
        [&json!(false), &Value::Null]
    );
    assert_eq!(editor.codes(FILE), ["unused-tolerance", "reorder"]);
    let published = editor.published[&editor.uri(FILE)].to_string();
    assert!(
        ["relatedInformation", "\"tags\"", "\"version\""].iter().all(|it| !published.contains(it))
    );
    assert!(published.contains("plant.aadl:10: in the base"), "{published}");
    assert_eq!(editor.ask("hover", "fe|ed: port")["contents"]["kind"], "plaintext");
    assert_eq!(editor.ask("documentSymbol", "|package")[1]["containerName"], "Plant");
    let command = editor.settle(FILE)[0]["command"].clone();
    editor.request("workspace/executeCommand", command).unwrap();
    assert_eq!(editor.heard.iter().map(|it| &it.0).collect::<Vec<_>>(), ["window/showMessage"]);
}

#[test]
fn a_client_without_code_actions_gets_commands() {
    let (mut editor, _folder) = editing(PLANT, json!({"workspace": {"applyEdit": true}}));
    let command = editor.fixes(&editor.diagnostics(FILE)[0].clone()).remove(0);
    editor.request("workspace/executeCommand", command).unwrap();
    editor.apply(&editor.last_heard("workspace/applyEdit").unwrap()["edit"].clone());
    assert_eq!(editor.codes(FILE), [""; 0]);
}

#[test]
fn files_that_are_created_changed_renamed_and_removed_are_noticed() {
    let user = "package User public with Parts; thread T extends Parts::Part end T; end User;";
    let (mut editor, folder) = editing(user, modern());
    let path = |name: &str| folder.path().join(name);
    assert!(editor.codes(FILE).contains(&"absent-library"));

    fs::create_dir(path("old")).unwrap();
    fs::write(path("old/parts.aadl"), "package Parts public thread Part end Part; end Parts;")
        .unwrap();
    editor.until(|it| it.codes(FILE).is_empty());
    fs::write(path("old/parts.aadl"), "package Parts public bus B extends C end B; end Parts;")
        .unwrap();
    editor.until(|it| it.codes(FILE) == ["unknown-name"] && it.codes("old/parts.aadl").len() == 1);
    fs::rename(path("old"), path("new")).unwrap();
    editor
        .until(|it| it.codes("old/parts.aadl").is_empty() && it.codes("new/parts.aadl").len() == 1);
    fs::remove_file(path("new/parts.aadl")).unwrap();
    editor.until(|it| {
        it.codes("new/parts.aadl").is_empty() && it.codes(FILE).contains(&"absent-library")
    });
}

#[cfg(unix)]
#[test]
fn a_buffer_hides_its_file_under_any_name_until_it_is_closed() {
    let folder = TempDir::new().unwrap();
    fs::write(folder.path().join(FILE), PLANT).unwrap();
    std::os::unix::fs::symlink(".", folder.path().join("link")).unwrap();
    let mut editor = start(folder.path(), modern());
    editor.open("link/plant.aadl", &PLANT.replace(BASE, ""));
    editor.settle(FILE);
    assert!(editor.published.values().all(|it| list(&it["diagnostics"]).is_empty()));
    let params = json!({"textDocument": {"uri": editor.uri("link/plant.aadl")}});
    editor.notify("textDocument/didClose", params);
    editor.settle(FILE);
    assert_eq!(editor.codes(FILE), ["reorder"]);
}

#[test]
fn the_paths_setting_keeps_an_old_copy_out() {
    let folder = TempDir::new().unwrap();
    for name in [FILE, "copy.aadl"] {
        fs::write(folder.path().join(name), PLANT).unwrap();
    }
    let editor = Editor::spawn(PROGRAM.as_ref(), folder.path());
    let mut editor = editor.initialize(json!({}), json!({"paths": [FILE]}));
    editor.settle(FILE);
    assert_eq!((editor.codes(FILE), editor.published.len()), (vec!["reorder"], 1));
}
