//! Works the window through its accessibility tree.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};

use egui::{Key, Role};
use egui_kittest::kittest::{NodeT, Queryable};
use egui_kittest::{Harness, Node};
use tempfile::TempDir;
use willfit::app::{App, Computer};
use willfit::hardware::{Gpu, Machine, Ram};
use willfit::installed::Environment;
use willfit::source::Network;
use willfit::store::Store;
use willfit::units::{GIB, format_size};

use crate::support::server::{Request, Response, Server};

/// Only so that a broken worker fails a test and does not hang it.
pub const PATIENCE: Duration = Duration::from_secs(60);

#[derive(Debug)]
struct Dropped(PathBuf);

impl egui::DroppedFile for Dropped {
    fn path(&self) -> &Path {
        &self.0
    }

    fn bytes(&self) -> Result<Vec<u8>, String> {
        panic!("a model must never be read whole")
    }
}

pub struct Window {
    /// First, so that the app closes before its folder is removed.
    harness: Harness<'static, App>,
    /// For models, and for the stored files unless the test has a folder of its own.
    folder: TempDir,
    config: PathBuf,
}

/// A 12 GiB card and 64 GiB of RAM, with nothing to detect and no installed models.
fn computer(config: &Path) -> Computer {
    let card = Gpu { name: "Card".to_owned(), ..Gpu::of_size(12 * GIB) };
    let machine = Machine { ram: Ram::of_size(64 * GIB), gpus: vec![card] };
    Computer { store: Store::at(config), environment: Environment::default(), machine, detect: None }
}

impl Window {
    pub fn new() -> Self {
        Self::start(None, |_| ())
    }

    pub fn on(machine: Machine) -> Self {
        Self::start(None, |computer| computer.machine = machine)
    }

    pub fn start(config: Option<&Path>, adjust: impl FnOnce(&mut Computer)) -> Self {
        let folder = TempDir::new().expect("a temporary folder");
        let config = config.map_or_else(|| folder.path().join("config"), Path::to_owned);
        std::fs::create_dir_all(&config).expect("the folder is writable");
        let mut computer = computer(&config);
        adjust(&mut computer);
        Self::open(folder, config, computer)
    }

    /// Closes the window, and opens another with the same stored files and models.
    pub fn restart(self) -> Self {
        let Self { harness, folder, config } = self;
        drop(harness);
        let computer = computer(&config);
        Self::open(folder, config, computer)
    }

    /// Brings back what the last window had open, as a start with no model does.
    pub fn resume(&mut self) {
        let ctx = self.ctx();
        self.harness.state_mut().resume(&ctx, None);
        self.wait_for_jobs();
        self.settle();
    }

    fn open(folder: TempDir, config: PathBuf, computer: Computer) -> Self {
        let builder = Harness::builder().with_size([1280.0, 900.0]);
        // The harness sets a theme of its own after it has made its app, which would override a stored one.
        let stand_in = self::computer(&folder.path().join("stand-in"));
        let mut harness = builder.build_eframe(|creation| App::new(&creation.egui_ctx, stand_in));
        *harness.state_mut() = App::new(&harness.ctx, computer);
        harness.state_mut().read_through(Network::isolated([("HF_HUB_OFFLINE", "1")]));
        let mut window = Self { harness, folder, config };
        window.settle();
        window
    }

    pub fn with_model(name: &str) -> Self {
        let mut window = Self::new();
        window.drop_model(name);
        window
    }

    /// With the context pinned, for tests that know its sizes.
    pub fn at_8k(name: &str) -> Self {
        let mut window = Self::with_model(name);
        window.enter("Context", "8k");
        window
    }

    pub fn config(&self) -> &Path {
        &self.config
    }

    /// Waits for the stored files to be written, and for the window to show the outcome.
    pub fn flush(&mut self) {
        self.harness.state_mut().flush();
        self.settle();
    }

    /// Serves the window's folder as a hub, through `answer`.
    pub fn start_hub(&mut self, answer: fn(&Path, &Request) -> Response) -> Server {
        let folder = self.folder.path().to_owned();
        let hub = Server::start(move |request| answer(&folder, request));
        self.harness.state_mut().read_through(Network::isolated([("HF_ENDPOINT", hub.url.as_str())]));
        hub
    }

    pub fn model_file(&self, name: &str) -> PathBuf {
        crate::support::model_file(self.folder.path(), name)
    }

    pub fn drop_model(&mut self, name: &str) {
        self.drop_file(self.model_file(name));
        // The name alone proves nothing: it may be on screen already, as a recent or the open model.
        self.step_while(|window| window.harness.state().is_opening(), "the model was never read");
        self.wait_for(&format!("{name}.gguf"));
    }

    pub fn drop_models(&mut self, names: &[&str]) {
        for name in names {
            let dropped = Arc::new(Dropped(self.model_file(name)));
            self.harness.input_mut().dropped_files.push(dropped);
        }
        self.harness.step();
    }

    pub fn paste(&mut self, text: &str) {
        self.harness.event(egui::Event::Paste(text.to_owned()));
        self.settle();
    }

    pub fn drop_text(&mut self, name: &str, text: &str) {
        let path = self.folder.path().join(name);
        std::fs::write(&path, text).expect("the folder is writable");
        self.drop_file(path);
    }

    pub fn drop_file(&mut self, path: PathBuf) {
        self.harness.input_mut().dropped_files.push(Arc::new(Dropped(path)));
        self.harness.step();
    }

    /// Draws one frame only, so that what is checked next must have followed in that frame.
    pub fn slide(&mut self, name: &str, value: u32) {
        self.find(Role::Slider, name).set_value_accesskit(value.into());
        self.harness.step();
    }

    pub fn slider_value(&self, name: &str) -> f64 {
        self.find(Role::Slider, name).accesskit_node().numeric_value().expect("a slider has a value")
    }

    pub fn click(&mut self, name: &str) {
        self.click_on(Role::Button, name);
    }

    pub fn click_on(&mut self, role: Role, name: &str) {
        self.find(role, name).scroll_to_me();
        self.settle();
        self.find(role, name).click();
        self.settle();
    }

    pub fn choose(&mut self, name: &str, option: &str) {
        self.click_on(Role::ComboBox, name);
        self.click(option);
    }

    pub fn press_on(&mut self, role: Role, name: &str, key: Key) {
        self.find(role, name).focus();
        self.settle();
        self.press(key);
    }

    pub fn type_in(&mut self, name: &str, text: &str) {
        self.find(Role::TextInput, name).type_text(text);
        self.settle();
    }

    pub fn press(&mut self, key: Key) {
        self.harness.key_press(key);
        self.settle();
    }

    /// With Ctrl, or Command on a Mac.
    pub fn shortcut(&mut self, key: Key) {
        self.harness.key_press_modifiers(egui::Modifiers::COMMAND, key);
        self.settle();
    }

    pub fn shortcut_in_one_frame(&mut self, key: Key) {
        let press = |pressed| {
            let modifiers = egui::Modifiers::COMMAND;
            egui::Event::Key { key, physical_key: None, pressed, repeat: false, modifiers }
        };
        self.harness.input_mut().events.extend([true, false].map(press));
        self.harness.step();
    }

    /// What the Copy button puts on the clipboard.
    pub fn copy_command(&mut self) -> String {
        self.shortcut_in_one_frame(Key::E);
        let copied = self.harness.output().platform_output.commands.iter().find_map(|command| match command {
            egui::OutputCommand::CopyText(text) => Some(text.clone()),
            _ => None,
        });
        self.settle();
        copied.expect("something is copied")
    }

    pub fn resize(&mut self, size: [f32; 2]) {
        self.harness.set_size(size.into());
        self.settle();
    }

    pub fn place_of(&self, role: Role, name: &str) -> egui::Rect {
        self.find(role, name).rect()
    }

    pub fn ctx(&self) -> egui::Context {
        self.harness.ctx.clone()
    }

    pub fn enter(&mut self, name: &str, text: &str) {
        self.enter_in(Role::TextInput, name, text);
    }

    pub fn enter_in(&mut self, role: Role, name: &str, text: &str) {
        self.find(role, name).focus();
        self.settle();
        self.harness.key_press_modifiers(egui::Modifiers::COMMAND, Key::A);
        self.find(role, name).type_text(text);
        self.harness.key_press(Key::Enter);
        self.settle();
    }

    pub fn shows(&self, text: &str) -> bool {
        self.harness.query_all_by_label_contains(text).next().is_some()
    }

    /// In a label or as a control's value.
    pub fn holds(&self, text: &str) -> bool {
        self.shows(text) || self.harness.query_all_by_value(text).next().is_some()
    }

    /// The names of the buttons that hold `text`, from the top.
    pub fn buttons_with(&self, text: &str) -> Vec<String> {
        let names = self.harness.query_all_by_role(Role::Button).filter_map(|node| node.accesskit_node().label());
        names.filter(|name| name.contains(text)).collect()
    }

    pub fn has_label(&self, text: &str) -> bool {
        self.harness.query_all_by_label(text).next().is_some()
    }

    #[track_caller]
    pub fn expect(&self, text: &str) {
        assert!(self.shows(text), "no {text:?} among {:#?}", self.texts());
    }

    #[track_caller]
    pub fn expect_gpu(&self, sizes: [u64; 3]) {
        self.expect_device("Card", sizes);
    }

    #[track_caller]
    pub fn expect_ram(&self, sizes: [u64; 3]) {
        self.expect_device("RAM", sizes);
    }

    #[track_caller]
    fn expect_device(&self, name: &str, sizes: [u64; 3]) {
        let [weights, cache, compute] = sizes.map(format_size);
        self.expect(&format!("{name}: Weights {weights}, Cache {cache}, Compute {compute}"));
    }

    #[track_caller]
    pub fn wait_for(&mut self, text: &str) {
        self.watch_until(text, |_| ());
    }

    /// `check` sees each frame before the one that shows `text`.
    #[track_caller]
    pub fn watch_until(&mut self, text: &str, check: impl Fn(&Self)) {
        let started = Instant::now();
        while !self.shows(text) && started.elapsed() < PATIENCE {
            check(self);
            std::thread::sleep(Duration::from_millis(15));
            self.harness.step();
        }
        self.expect(text);
        self.settle();
    }

    /// Draws frames until every job's result has been collected, except the suggestions, which take long unoptimised.
    #[track_caller]
    pub fn wait_for_jobs(&mut self) {
        self.wait_until_jobs_are(|app| app.is_suggesting().into());
    }

    #[track_caller]
    pub fn wait_for_suggestions(&mut self) {
        self.wait_until_jobs_are(|_| 0);
    }

    #[track_caller]
    fn wait_until_jobs_are(&mut self, count: fn(&App) -> usize) {
        let has_more = |window: &Self| App::uncollected_jobs(&window.harness.ctx) > count(window.harness.state());
        self.step_while(has_more, "a job was never collected");
    }

    #[track_caller]
    fn step_while(&mut self, is_busy: impl Fn(&Self) -> bool, failure: &str) {
        let started = Instant::now();
        while is_busy(self) {
            assert!(started.elapsed() < PATIENCE, "{failure}");
            std::thread::sleep(Duration::from_millis(15));
            self.harness.step();
        }
    }

    pub fn comes_to_rest(&mut self) -> bool {
        let started = Instant::now();
        // Each job that ends asks for a frame.
        while started.elapsed() < PATIENCE {
            if self.harness.try_run_realtime().is_ok() {
                return true;
            }
        }
        false
    }

    /// Waits for the automatic settings. Popups and layouts then take a few frames to find their size.
    pub fn settle(&mut self) {
        self.harness.step();
        self.step_while(|window| window.harness.state().is_solving(), "the automatic settings never caught up");
        self.harness.run_steps(2);
    }

    /// An exact name wins over one that only starts with `name`.
    fn find(&self, role: Role, name: &str) -> Node<'_> {
        let label = |node: &Node<'_>| node.accesskit_node().label().or(node.value()).unwrap_or_default();
        let candidates = self.harness.query_all_by_role(role).filter(|node| label(node).starts_with(name));
        let found = candidates.min_by_key(|node| label(node).len());
        found.unwrap_or_else(|| panic!("no {role:?} called {name:?} among {:#?}", self.texts()))
    }

    pub fn texts(&self) -> Vec<String> {
        let nodes = self.harness.root().children_recursive();
        let nodes = nodes.filter(|node| node.accesskit_node().role() != Role::TextRun);
        nodes.filter_map(|node| node.accesskit_node().label().or(node.value())).collect()
    }
}
