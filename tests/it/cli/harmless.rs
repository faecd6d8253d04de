//! Text from a model stays text, whatever prints it.

use super::{PLANT, folder, run};

const STEERING: [char; 5] = ['\x1b', '\x07', '\x7f', '\u{9b}', '\u{202e}'];

#[test]
fn no_format_lets_a_control_character_or_a_tag_through() {
    let hostile = format!("é{}<img src=x>", String::from_iter(STEERING));
    let commented = PLANT.replace(";\n", &format!("; -- {hostile}\n"));
    let one_id = format!("Chaotic::Id => \"{hostile}\" applies to sense, act; Timing =>");
    for model in [commented.replace("Timing =>", &one_id), commented] {
        let folder = folder(&[("plant.aadl", &model)]);
        for (command, formats) in [("check", "human json sarif html"), ("fix", "human json")] {
            for format in formats.split(' ') {
                let roots = "--base Top.base --variant Top.loose";
                let run = run(&folder, &format!("{command} {roots} --format {format}"));
                let printed = format!("{}{}", run.out, run.err);
                assert!(!printed.contains(STEERING), "{command} {format}: {printed:?}");
                assert!(format != "html" || !run.out.contains("<img"), "{printed}");
                if format == "json" && run.status == 2 {
                    assert!(run.json()["diagnostics"].to_string().contains("\u{9b}\u{202e}"));
                }
            }
        }
    }
}
