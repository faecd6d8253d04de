//! The set-up under `editors/neovim`, in a real Neovim.

use std::process::{Command, Stdio};

use super::*;

#[test]
fn neovim_shows_a_finding_and_applies_its_quick_fix() {
    let folder = TempDir::new().unwrap();
    let model = folder.path().join("brakes.aadl");
    fs::write(&model, sample("anti-lock-brakes.aadl").replace('\n', "\r\n")).unwrap();
    let mut neovim = Command::new("nvim");
    neovim.args(["--headless", "--clean", "-n", "-c", "lua dofile(vim.env.PLUGIN .. '/test.lua')"]);
    neovim.env("PLUGIN", repository().join("editors/neovim")).env("PROGRAM", PROGRAM);
    neovim
        .envs(["XDG_CACHE_HOME", "XDG_STATE_HOME", "XDG_DATA_HOME"].map(|it| (it, folder.path())));
    neovim.env("MODEL", &model).current_dir(&folder).stdin(Stdio::null());
    let Some(output) = crate::tools::output_of(&mut neovim) else { return };
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    let saved = fs::read_to_string(model).unwrap();
    assert!(saved.contains("    Chaotic::Lossless => true applies to can;\r\n"), "{saved}");
}
