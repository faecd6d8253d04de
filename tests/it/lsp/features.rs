//! Hover, navigation, symbols, completion and highlighting.

use super::*;

#[test]
fn hover_explains_what_is_under_the_pointer() {
    let (mut editor, _folder) = editing(PLANT, modern());
    let pieces = [
        "fe|ed: port",
        "a|ct: thread",
        "(reference (far)) app|lies",
        "thread Sen|sor {",
        "Chaotic::Ba|se",
    ];
    let hovers = pieces.map(|piece| {
        format!("=== {piece}\n{}\n", text(&editor.ask("hover", piece)["contents"]["value"]))
    });
    insta::assert_snapshot!(hovers.join("\n"));
    assert_eq!(editor.ask("hover", "-- Me|sure"), Value::Null);
}

#[test]
fn hover_follows_a_connection_where_nothing_is_compared() {
    let (mut editor, _folder) = editing(&PLANT.replace(BASE, ""), json!({}));
    let hover = editor.ask("hover", "to app.fe|ed");
    assert!(
        text(&hover["contents"]["value"]).contains("sampled, remote over `net`, lossless"),
        "{hover}"
    );
}

#[test]
fn names_lead_to_their_declarations() {
    let (mut editor, _folder) = editing(PLANT, modern());
    for (piece, declaration) in [
        ("thread Val|ve {", "thread |Valve features"),
        ("-> act.le|vel", "|level: in"),
        ("extends Top.si|ngle", "implementation |Top.single"),
        ("implementation T|op.split", "system |Top properties"),
        ("applies to app.a|ct", "|act: thread"),
        ("reference (ne|t)", "|net: bus"),
    ] {
        let found = editor.ask("definition", piece);
        assert_eq!(found["range"]["start"], editor.cursor(declaration)["position"], "{piece}");
    }
    let built_in = editor.ask("definition", "😀\"; Prio|rity");
    let copy = fs::read_to_string(&text(&built_in["uri"])["file://".len()..]).unwrap();
    let line = copy.lines().nth(number(&built_in["range"]["start"]["line"])).unwrap();
    assert!(line.trim_start().starts_with("Priority:"));
}

#[test]
fn references_include_the_paths_in_properties() {
    let (mut editor, _folder) = editing(PLANT, modern());
    let found = editor.ask("references", "a|ct: thread");
    let starts: Vec<_> = list(&found).iter().map(|it| it["range"]["start"].clone()).collect();
    assert_eq!(
        starts,
        ["|act: thread", "|act.level", "app.|act;"].map(|it| editor.cursor(it)["position"].take())
    );
}

#[test]
fn the_outline_nests_and_symbols_can_be_searched() {
    let (mut editor, _folder) = editing(PLANT, modern());
    let outline = editor.ask("documentSymbol", "|package");
    let app = &outline[0]["children"][3];
    assert_eq!(
        [&outline[0]["name"], &app["name"], &app["detail"]],
        ["Plant", "App.impl", "process implementation"]
    );
    assert_eq!(column(list(&app["children"]), "/name"), ["sense", "act", "feed"]);
    let found = editor.request("workspace/symbol", json!({"query": "tops"})).unwrap();
    assert_eq!(column(list(&found), "/name"), ["Top.split", "Top.single"]);
}

#[test]
fn completion_offers_what_fits_a_half_typed_line() {
    let (mut editor, _folder) = editing(PLANT, modern());
    let (part, link, property) = ("    act: thread", "    feed: port", BASE);
    for (before, typed, offered, withheld) in [
        (part, "log: thread |", "Valve", "App"),
        (part, "log: thread Plant::V|", "Valve", "Plant::Valve"),
        (part, "log: data Base_Types::|", "Integer", "Valve"),
        (part, "log: process App.|", "impl", "App"),
        (part, "log: thr|", "thread", "Valve"),
        (part, "log: thread Valve {Disp|", "Dispatch_Protocol", "thread"),
        (link, "back: port |", "sense", "feed"),
        (link, "back: port act.level -> sense.|", "level", "act"),
        (property, "Per|", "Period", "Time"),
        (property, "chaotic::|", "InOrder", "Period"),
        (property, "Dispatch_Protocol => |", "Sporadic", "true"),
        (property, "Chaotic::InOrder => t|", "true", "Sporadic"),
        (property, "Compute_Execution_Time => 1 ms .. 2 |", "us", "bits"),
        (property, "Priority => 1 applies to app.|", "feed", "cpu"),
        (property, "Actual_Processor_Binding => (reference (|", "cpu", "sense"),
        ("  -- Mesure", "with |", "Base_Types", "Timing_Properties"),
        ("  end App.impl", "end |", "App.impl", "App"),
    ] {
        let line = format!("\t{}\n", typed.replace('|', ""));
        editor.replace(before, &format!("{line}{before}"));
        let found = editor.ask("completion", &format!("\t{typed}"));
        let labels = column(list(&found["items"]), "/label");
        assert!(labels.contains(&offered) && !labels.contains(&withheld), "{typed}: {labels:?}");
        editor.replace(&line, "");
    }
    assert_eq!(editor.ask("completion", "Mesure l|e"), Value::Null);
}

#[test]
fn names_are_coloured_by_what_they_refer_to() {
    let model = PLANT.replace("é😀", "é\n😀").replace('\n', "\r\n");
    let (mut editor, _folder) = editing(&model, modern());
    let tokens = editor.ask("semanticTokens/full", "|package");
    let legend = &editor.offer["capabilities"]["semanticTokensProvider"]["legend"]["tokenTypes"];
    let (mut line, mut start, mut coloured) = (0, 0, String::new());
    for token in list(&tokens["data"]).chunks(5) {
        let [down, right, length, kind] = [0, 1, 2, 3].map(|at| number(&token[at]));
        (line, start) = (line + down, if down == 0 { start + right } else { right });
        let at = |character| json!({"line": line, "character": character});
        let word = editor.quote(&json!({"start": at(start), "end": at(start + length)}));
        coloured += &format!("{word}:{} ", text(&legend[kind]));
    }
    for expected in [
        "100 Hz.:comment thread:keyword Sensor:type",
        "App:class impl:class",
        "\"é:string 😀\":string Priority:property act:variable",
        "feed:method port:keyword sense:variable level:parameter",
        "Chaotic:namespace Base:property classifier:keyword Top:class single:class",
    ] {
        assert!(coloured.contains(expected), "{expected} is not in {coloured}");
    }
}
