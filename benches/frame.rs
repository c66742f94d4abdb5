//! While the context slider is dragged: the time of one frame without painting, and how soon automatic settings follow.

#[path = "../tests/support/mod.rs"]
mod support;

use std::time::{Duration, Instant};

use egui::{Event, Key, Modifiers, PointerButton, Pos2, RawInput, Rect, Role};
use egui_kittest::Harness;
use egui_kittest::kittest::Queryable;
use willfit::app::{App, Computer};
use willfit::hardware::{Machine, parse_gpu, parse_ram};
use willfit::installed::Environment;
use willfit::open::Source;
use willfit::store::Store;
use willfit::units::GIB;

const SIZE: [f32; 2] = [1280.0, 820.0];
const FRAME_PERIOD: Duration = Duration::from_micros(16_667);
const LONG_DRAG_FRAMES: usize = 4500;
const POSITIONS: usize = 40;

fn main() {
    report_on_experts();
    divan::main();
}

/// Divan has no percentiles. Frames come at 60 a second, as on a screen, so that the jobs run beside them.
fn report_on_experts() {
    let ram = parse_ram("DDR5-5600 2-channel", || 32 * GIB).expect("RAM");
    let machine = Machine { ram, gpus: vec![parse_gpu("GeForce RTX 3060 12 GB", None).expect("a GPU").0] };
    let mut drag = Drag::start("Qwen3-30B-A3B-Q4_K_M", machine, 0);
    let (mut frames, mut waits) = (Vec::new(), Vec::new());
    for step in 0..LONG_DRAG_FRAMES {
        let started = Instant::now();
        drag.move_to(step);
        frames.push(started.elapsed());
        std::thread::sleep(FRAME_PERIOD.saturating_sub(started.elapsed()));
    }
    for step in 0..200 {
        let started = Instant::now();
        drag.move_to(step);
        let has_moved = drag.harness.state().is_solving();
        while drag.harness.state().is_solving() {
            std::thread::sleep(Duration::from_millis(2));
            drag.move_to(step);
        }
        waits.extend(has_moved.then(|| started.elapsed()));
        std::thread::sleep(FRAME_PERIOD);
    }
    for (name, mut times) in [("frame", frames), ("automatic settings catch up", waits)] {
        times.sort();
        let [median, high, higher, slowest] = [500, 990, 999, 1000].map(|it| times[(times.len() - 1) * it / 1000]);
        println!(
            "Qwen3 30B A3B, {name}: median {median:.2?}, 99th percentile {high:.2?}, 99.9th {higher:.2?}, slowest {slowest:.2?}, of {}",
            times.len()
        );
    }
}

/// The models with the most layers, experts and steps, under each of the first three tabs.
#[divan::bench(args = ["DeepSeek-R1-Q4_K_M", "DeepSeek-V4-Flash-MXFP4", "GLM-5-Q2_K"], consts = [0, 1, 2], sample_count = 500, sample_size = 1)]
fn dragging_under_tab<const TAB: usize>(bencher: divan::Bencher, name: &str) {
    let (mut drag, mut step) = (Drag::start(name, support::machine(&[98304, 98304]), TAB), 0);
    bencher.bench_local(|| {
        step += POSITIONS / 8;
        drag.move_to(step);
    });
}

/// A window in which the context slider is held.
struct Drag {
    harness: Harness<'static, App>,
    slider: Rect,
    _folder: tempfile::TempDir,
}

impl Drag {
    fn start(name: &str, machine: Machine, tab: usize) -> Self {
        let folder = tempfile::TempDir::new().expect("a folder");
        let store = Store::at(folder.path().join("config"));
        let computer = Computer { store, environment: Environment::default(), machine, detect: None };
        let mut harness = Harness::builder().with_size(SIZE).build_eframe(|it| App::new(&it.egui_ctx, computer));
        let ctx = harness.ctx.clone();
        harness.state_mut().open(&ctx, Source::Path(support::model_file(folder.path(), name)));
        while harness.query_by_role_and_label(Role::Slider, "Context").is_none() || harness.state().is_solving() {
            std::thread::sleep(Duration::from_millis(5));
            harness.step();
        }
        (0..tab).for_each(|_| harness.key_press_modifiers(Modifiers::COMMAND, Key::PageDown));
        harness.run_steps(5);
        let slider = harness.get_by_role_and_label(Role::Slider, "Context").rect();
        // The harness would add the cost of its own tree of widgets, so the frames are run without it.
        ctx.disable_accesskit();
        let (mut drag, pos) = (Self { harness, slider, _folder: folder }, slider.center());
        drag.frame(Event::PointerMoved(pos));
        drag.frame(Event::PointerButton {
            pos,
            button: PointerButton::Primary,
            pressed: true,
            modifiers: Modifiers::NONE,
        });
        drag.move_to(0);
        assert!(ctx.dragged_id().is_some(), "the slider is not being dragged");
        drag
    }

    fn move_to(&mut self, step: usize) {
        self.frame(Event::PointerMoved(self.slider.lerp_inside([(step % POSITIONS) as f32 / POSITIONS as f32, 0.5])));
    }

    fn frame(&mut self, event: Event) {
        let screen_rect = Some(Rect::from_min_size(Pos2::ZERO, SIZE.into()));
        let input = RawInput { events: vec![event], screen_rect, ..RawInput::default() };
        let (ctx, app) = (self.harness.ctx.clone(), self.harness.state_mut());
        ctx.run_ui(input, |ui| app.draw(ui)).drop_without_applying_deltas();
    }
}
