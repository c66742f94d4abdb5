//! The list of installed models.

use willfit::source::installed::Environment;
use willfit::store::{Folders, Store};

use crate::driver::Window;
use crate::{LLAMA, LLAMA_AT_8K, QWEN, support};

#[test]
fn installed_models_are_judged_searched_and_opened() {
    let home = tempfile::tempdir().expect("a folder");
    let [studio, mine] = [".lmstudio/models", "mine"].map(|folder| home.path().join(folder));
    for (folder, name) in [(&studio, LLAMA), (&mine, QWEN)] {
        std::fs::create_dir_all(folder).expect("it is writable");
        support::model_file(folder, name);
    }
    let store = Store::at(home.path().join("config"));
    let mut window = Window::new();
    let environment = Environment { home: Some(home.path().to_owned()), ..Environment::default() };
    window.app().find_models_in(environment, store.clone());

    window.click("Installed");
    window.wait_for(&format!("{LLAMA}: Fits, "));
    window.enter("Folder path", "no such folder");
    window.wait_for("is not a folder");
    window.enter("Folder path", &mine.to_string_lossy());
    window.wait_for(&format!("{QWEN}: Does not fit"));
    assert_eq!(store.load::<Folders>().expect("it opens").folders, std::slice::from_ref(&mine));

    window.enter("Search installed", "STUDIO llama");
    assert!(!window.shows(QWEN));
    window.click(LLAMA);
    window.wait_for(&format!("{LLAMA}.gguf"));
    window.expect_gpu(LLAMA_AT_8K);

    window.click("Installed");
    window.enter("Search installed", "qwen");
    window.enter("GPU 1 memory", "24 GB");
    window.wait_for(&format!("{QWEN}: Fits, "));
    window.click(&format!("Remove {}", mine.display()));
    window.wait_for("No model matches");
}
