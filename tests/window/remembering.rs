//! What comes back with a model or after a restart, and what must not come along.

use std::fs;

use egui::{Key, Role};
use tempfile::TempDir;

use crate::driver::Window;
use crate::{LLAMA, QWEN};

const SMALL: &str = "Llama-3.2-1B-Q8_0";

fn stored_session(window: &mut Window) -> String {
    window.flush();
    fs::read_to_string(window.config().join("session.ron")).expect("it is written")
}

fn resumed(window: Window) -> Window {
    let mut window = window.restart();
    window.resume();
    window
}

#[test]
fn each_model_has_its_own_pins_and_companions() {
    let mut window = Window::with_model(LLAMA);
    window.drop_model(SMALL);
    window.click("Use as its draft");
    window.enter("Context", "12k");
    window.enter("GPU layers", "9");
    window.drop_model(QWEN);
    window.expect("-c 12288");
    assert!(!window.shows("-ngl 9 ") && !window.shows("-md "));
    window.enter("Context", "4k");
    window.drop_model(LLAMA);
    let expect_llama = |window: &Window| ["-c 12288", "-ngl 9 ", "-md "].iter().for_each(|text| window.expect(text));
    expect_llama(&window);
    let mut window = resumed(window);
    expect_llama(&window);
    window.drop_model(QWEN);
    window.expect("-c 4096");
}

#[test]
fn one_models_layers_do_not_reach_another_through_a_restart() {
    let mut window = Window::with_model(LLAMA);
    window.enter("GPU layers", "9");
    let mut window = window.restart();
    window.drop_model(SMALL);
    assert!(!window.shows("-ngl 9 "));
}

#[test]
fn a_model_with_another_vocabulary_is_not_offered_as_a_draft() {
    let mut window = Window::with_model(QWEN);
    window.drop_model(SMALL);
    assert!(!window.shows("as a draft"));
}

#[test]
fn a_model_that_is_no_lighter_is_not_offered_as_a_draft() {
    let mut window = Window::with_model(SMALL);
    window.drop_model(LLAMA);
    assert!(!window.shows("as a draft"));
    let mut window = Window::with_model("Qwen3-8B-Q4_K_M");
    window.drop_model("Qwen2.5-VL-7B-Q8_0");
    assert!(!window.shows("as a draft"));
}

#[test]
fn a_model_that_has_gone_is_only_a_note() {
    let window = Window::with_model(LLAMA);
    fs::remove_file(window.model_file(LLAMA)).expect("it is there");
    let window = resumed(window);
    window.expect("The last model was not opened again");
    assert!(!window.has_label("Dismiss"));
}

#[test]
fn a_stored_session_opens_whole() {
    let config = TempDir::new().expect("a folder");
    let text = format!("\u{feff}{}", include_str!("../stored/session-1.ron").replace('\n', "\r\n"));
    fs::write(config.path().join("session.ron"), text).expect("it is writable");
    let mut window = Window::start(Some(config.path()), |_| ());
    window.resume();
    assert!(stored_session(&mut window).contains("window: (1024.0, 700.0)"), "{}", stored_session(&mut window));
    ["-c 12288", "-ngl 9 ", "/no/such/adapter.gguf"].iter().for_each(|text| window.expect(text));
    window.click("Tune");
    window.click("Compare");
    window.expect("Big card");
}

#[test]
fn the_size_and_the_compared_scenario_are_stored_but_no_key() {
    let mut window = Window::with_model(LLAMA);
    window.enter("Model source", "llama-server -c 4096 --api-key swordfish");
    window.wait_for("--api-key");
    window.drop_model(SMALL);
    window.drop_model(LLAMA);
    assert!(window.copy_command().contains("swordfish"));
    window.click("Compare");
    window.click("Pin this scenario");
    window.resize([1100.0, 700.0]);
    let stored = stored_session(&mut window);
    assert!(stored.contains("(1100.0, 700.0)") && stored.contains("compared") && !stored.contains("swordfish"));
}

#[test]
fn a_tried_machine_is_not_mine_until_i_say_so() {
    let try_card = |window: &mut Window| {
        window.click("Hardware");
        window.enter("Search the ranking", "3090 Ti");
        window.wait_for("not today's");
        window.click("GeForce RTX 3090 Ti");
        window.expect("Mine: Card");
    };
    let mut window = Window::with_model(LLAMA);
    try_card(&mut window);
    window.choose("Loader", "Ollama");
    window.click("Back to my machine");
    window.expect("ollama run");
    window.shortcut(Key::Z);
    window.expect("Trying another machine");
    let mut window = resumed(window);
    window.expect("Card: Weights");
    try_card(&mut window);
    window.click("Make it mine");
    resumed(window).expect("GeForce RTX 3090 Ti: Weights");
}

#[test]
fn the_picker_knows_everyday_names_and_follows_the_arrow_keys() {
    let mut window = Window::with_model(LLAMA);
    window.click("Card");
    window.enter("Search GPUs", "strix halo");
    window.expect("Ryzen AI Max+ 395");
    window.click("Ryzen AI Max+ 395");
    window.type_in("Search GPUs", "MacBook Air m2");
    // The first chip is sold in three sizes.
    for key in [Key::ArrowDown; 4].into_iter().chain([Key::ArrowUp, Key::Enter]) {
        window.press(key);
    }
    window.expect("Apple M2 (10-core GPU): Weights");
}

#[test]
fn no_loader_changes_the_context_unannounced() {
    for loader in ["llamacpp_HF", "ctransformers", "Ollama", "LM Studio", "KoboldCpp"] {
        let mut window = Window::with_model(LLAMA);
        window.wait_for_jobs();
        let before = window.slider_value("Context");
        window.choose("Loader", loader);
        window.wait_for_jobs();
        assert_eq!(window.slider_value("Context") != before, window.shows("The context changes"), "{loader}");
    }
}

#[test]
fn speculation_is_a_menu_and_advanced_has_headings_but_no_twins() {
    let mut window = Window::with_model(QWEN);
    window.choose("Speculation", "ngram-mod");
    window.expect("--spec-type ngram-mod");
    window.click_on(Role::DisclosureTriangle, "Advanced");
    assert!(["Loading", "Load mode", "Cache on GPU"].iter().all(|it| window.has_label(it)));
    let twins = ["Cache in RAM", "No memory mapping", "CPU only", "RoPE frequency scale", "Other"];
    assert!(!twins.iter().any(|it| window.has_label(it)));
}

#[test]
fn samplers_take_the_models_values_until_a_preset_is_chosen() {
    let mut header = crate::support::header(LLAMA);
    header.metadata.insert("general.sampling.temp".to_owned(), willfit::format::Value::Float(0.6_f32.into()));
    let mut window = Window::new();
    let path = window.model_file(LLAMA);
    crate::support::gguf_writer::Writer::default().write(&path, &header);
    window.drop_file(path);
    window.wait_for("--temp 0.6");
    assert!(!stored_session(&mut window).contains("temperature"));
    window.click_on(Role::DisclosureTriangle, "Samplers");
    window.expect("Recommended by the model");
    for ready in willfit::settings::sampling::ready_presets() {
        window.choose("Preset", &ready.preset.name);
        assert!(window.holds(&ready.preset.name) && !window.shows("--temp 0.6"), "{}", ready.preset.name);
    }
    window.choose("Preset", "Default");
    window.expect("--temp 0.6");
    window.drop_model(QWEN);
    assert!(!window.copy_command().contains("--temp"));
}
