//! Finding installed models, in homes that the tests make.

use std::fs;
use std::path::PathBuf;
use std::process::Command;

use serde_json::{Value, json};
use tempfile::TempDir;
use willfit::cancel::Cancel;
use willfit::installed::{Environment, Folders, Installed, System};
use willfit::store::Store;

use crate::support;

struct Home(TempDir);

impl Home {
    fn new() -> Self {
        Self(TempDir::new().expect("a folder"))
    }

    fn path(&self, path: &str) -> PathBuf {
        self.0.path().join(path)
    }

    fn write(&self, path: &str, text: &str) -> PathBuf {
        let path = self.path(path);
        fs::create_dir_all(path.parent().expect("a parent")).and_then(|()| fs::write(&path, text)).expect("writable");
        path
    }

    fn manifest(&self, path: &str, hex: &str) {
        let layer = |kind, hex| json!({"mediaType": format!("application/vnd.ollama.image.{kind}"), "digest": format!("sha256:{hex}")});
        self.write(path, &json!({"layers": [layer("projector", "ff"), layer("model", hex)]}).to_string());
    }

    fn environment(&self, system: System) -> Environment {
        Environment { system, home: Some(self.0.path().to_owned()), ..Environment::default() }
    }
}

/// Each model as "PROGRAM NAME BYTES", and the number of warnings.
fn scan(environment: &Environment, added: &[PathBuf]) -> (Vec<String>, usize) {
    let found = Installed::find(environment, added, &Cancel::default());
    let models = found.models.iter().map(|it| format!("{} {} {}", it.program.name(), it.name, it.bytes));
    (models.collect(), found.warnings.len())
}

#[test]
fn each_system_has_its_own_folders() {
    for (system, caches, data) in [
        (System::Linux, ".cache", ".local/share"),
        (System::MacOs, "Library/Caches", "Library/Application Support"),
        (System::Windows, "AppData/Local", "AppData/Roaming"),
    ] {
        let home = Home::new();
        for file in [
            "a-00001-of-00002.gguf",
            "a-00002-of-00002.gguf",
            "mmproj-a.gguf",
            "imatrix.gguf",
            "mtp-a.gguf",
            "._a.gguf",
        ] {
            home.write(&format!(".lmstudio/models/owner/repo/{file}"), "12");
        }
        home.write(&format!("{caches}/llama.cpp/b.GGUF"), "1");
        home.write(".cache/huggingface/hub/models--c--repo/snapshots/0a/model.gguf", "1");
        home.write(".cache/modelscope/models/owner--d/d.gguf", "1");
        home.write(&format!("{data}/Jan/data/llamacpp/models/org/e/model.gguf"), "1");
        let imported = home.write("elsewhere/f-00001-of-00002.gguf", "1");
        home.write("elsewhere/f-00002-of-00002.gguf", "1");
        let note = format!("model_path: {}\r\nname: f\r\n", imported.display());
        home.write(&format!("{data}/Jan/data/llamacpp/models/f/model.yml"), &note);
        let expected =
            ["LM Studio a 4", "llama.cpp b 1", "Hugging Face c/repo 1", "ModelScope d 1", "Jan e 1", "Jan f 2"];
        assert_eq!(scan(&home.environment(system), &[]), (expected.map(String::from).to_vec(), 0), "{system:?}");
    }
}

#[test]
fn overrides_move_the_folders() {
    let home = Home::new();
    let mut environment = home.environment(System::Linux);
    for (variable, file) in [("HF_HOME", "hub/a"), ("LLAMA_CACHE", "b"), ("MODELSCOPE_CACHE", "c")] {
        home.write(&format!("{variable}/{file}.gguf"), "1");
        environment.variables.insert(variable.into(), format!(" \"~/{variable}\"").into());
    }
    home.write(".cache/llama.cpp/replaced.gguf", "1");
    home.write(".lmstudio-home-pointer", &format!("\u{feff}{}\r\n", home.path("studio").display()));
    home.write("studio/settings.json", &json!({"downloadsFolder": home.path("downloads")}).to_string());
    home.write("downloads/d.gguf", "1");
    assert_eq!(scan(&environment, &[]).0, ["Hugging Face a 1", "llama.cpp b 1", "ModelScope c 1", "LM Studio d 1"]);
}

#[test]
fn ollama_models_have_ollamas_names() {
    let home = Home::new();
    for (path, hex) in [
        ("registry.ollama.ai/library/llama3/8b", "a1"),
        ("registry.ollama.ai/library/llama3/latest", "a1"),
        ("registry.ollama.ai/someone/tuned/latest", "b2"),
        ("hf.co/owner/repo/Q4_K_M", "c3"),
    ] {
        home.manifest(&format!(".ollama/models/manifests/{path}"), hex);
        home.write(&format!(".ollama/models/blobs/sha256-{hex}"), "1");
    }
    let library = ".ollama/models/manifests/registry.ollama.ai/library";
    home.manifest(&format!("{library}/gone/latest"), "d4");
    home.write(&format!("{library}/damaged/latest"), "{");
    home.write(&format!("{library}/remote/cloud"), r#"{"layers": null}"#);
    let expected = ["Ollama hf.co/owner/repo:Q4_K_M 1", "Ollama llama3:8b 1", "Ollama someone/tuned:latest 1"];
    assert_eq!(scan(&home.environment(System::Linux), &[]), (expected.map(String::from).to_vec(), 2));
}

#[cfg(unix)]
#[test]
fn links_and_pipes_neither_hang_nor_repeat() {
    let home = Home::new();
    let link =
        |target: &std::path::Path, path: &str| std::os::unix::fs::symlink(target, home.path(path)).expect("a link");
    let model = home.write(".lmstudio/models/a.gguf", "1");
    home.write("mine/b.gguf", "1");
    link(&model, "mine/again.gguf");
    fs::hard_link(&model, home.path("mine/hard.gguf")).expect("a link");
    link(&home.path("mine"), "mine/loop");
    link(&home.path("mine/self.gguf"), "mine/self.gguf");
    link(&home.path("nowhere"), "mine/dangling.gguf");
    assert!(Command::new("mkfifo").arg(home.path("mine/pipe.gguf")).status().expect("it runs").success());
    // 4^12 routes to the last level, which is more than a search may visit.
    for level in 0..12 {
        home.write(&format!("levels/{level}/note"), "");
        (0..4).for_each(|way| link(&home.path(&format!("levels/{}", level + 1)), &format!("levels/{level}/{way}")));
    }
    let added = ["mine", "levels/0", "unplugged"].map(|folder| home.path(folder));
    let environment = home.environment(System::Linux);
    assert_eq!(scan(&environment, &added), (vec!["LM Studio a 1".to_owned(), "Folder b 1".to_owned()], 1));

    let cancel = Cancel::default();
    cancel.request();
    assert_eq!(Installed::find(&environment, &added, &cancel).models, []);
}

#[test]
fn the_command_judges_each_model() {
    let home = Home::new();
    home.write("kept/page.gguf", "<html></html>");
    home.manifest("ollama/manifests/registry.ollama.ai/library/llama3.1/8b", "a1");
    let llama = support::model_file(home.0.path(), "Llama-3.1-8B-Q4_K_M");
    fs::rename(llama, home.write("ollama/blobs/sha256-a1", "")).expect("it moves");
    home.write("given/note", "");
    support::model_file(&home.path("given"), "GPT-2-F16");
    Store::at(home.path("config")).update(|kept: &mut Folders| kept.add(home.path("kept"))).expect("kept");
    let run = |args: &str| {
        let mut command = Command::new(env!("CARGO_BIN_EXE_willfit"));
        command.env_clear().current_dir(home.0.path()).envs(["HOME", "USERPROFILE"].map(|it| (it, home.0.path())));
        command.env("OLLAMA_MODELS", home.path("ollama")).env("WILLFIT_CONFIG_DIR", home.path("config"));
        command.args("models --gpu 12GiB --ram 32GiB --folder given".split(' ').chain(args.split_whitespace()));
        command.output().expect("it runs")
    };
    let column = |args: &str, field: &str| -> Value {
        let answer: Value = serde_json::from_slice(&run(&format!("--json {args}")).stdout).expect("it is JSON");
        answer["models"].as_array().expect("a list").iter().map(|model| model[field].clone()).collect()
    };
    assert_eq!(column("", "name"), json!(["GPT-2-F16", "llama3.1:8b", "page"]));
    assert_eq!(column("", "context"), json!([1024, 8192, null]));
    assert_eq!(column("", "fits"), json!([true, true, null]));
    assert_eq!(column("-- -c 64k", "fits")[1], false);
    assert!(column("", "max_context")[1].as_u64().is_some_and(|most| (32_768..65_536).contains(&most)));
    let table = String::from_utf8(run("").stdout).expect("it is text");
    assert!(["Ollama", "Fits, ", "page.gguf: ", "context of 8k"].iter().all(|text| table.contains(text)), "{table}");
    assert_eq!(run("--folder missing").status.code(), Some(1));
}
