//! Creates the native window, or says why it cannot.

use eframe::NativeOptions;
use egui::ViewportBuilder;

use super::{App, Computer};
use crate::open::Source;
use crate::settings::session::{LEAST_SIZE, Session};

const WITHOUT_A_WINDOW: &str = "`willfit estimate` and `willfit inspect` work without a window; see `willfit --help`";

pub fn open_window(source: Option<Source>) -> Result<(), String> {
    let icon = eframe::icon_data::from_png_bytes(include_bytes!("../../assets/icon-256.png")).unwrap_or_default();
    let computer = Computer::of_user();
    // The window reports a damaged file itself.
    let size = computer.store.load::<Session>().unwrap_or_default().window_size();
    let viewport = ViewportBuilder::default()
        .with_app_id("willfit")
        .with_icon(icon)
        .with_inner_size(size)
        .with_min_inner_size(LEAST_SIZE)
        .with_drag_and_drop(true);
    let options = NativeOptions { viewport, ..display_options()? };
    let create: eframe::AppCreator<'_> = Box::new(|creation| {
        let mut app = App::new(&creation.egui_ctx, computer);
        app.resume(&creation.egui_ctx, source);
        Ok(Box::new(app))
    });
    eframe::run_native("willfit", options, create).map_err(|error| {
        format!("the window needs a working display and graphics driver ({error}). {WITHOUT_A_WINDOW}")
    })
}

#[cfg(target_os = "linux")]
fn display_options() -> Result<NativeOptions, String> {
    use winit::platform::x11::EventLoopBuilderExtX11;

    let is_set = |name| std::env::var_os(name).is_some_and(|value| !value.is_empty());
    let mut options = NativeOptions::default();
    if is_set("DISPLAY") {
        // winit delivers no dropped files on native Wayland, so go through XWayland where there is one.
        options.event_loop_builder = Some(Box::new(|builder| {
            builder.with_x11();
        }));
    } else if !is_set("WAYLAND_DISPLAY") && !is_set("WAYLAND_SOCKET") {
        return Err(format!("there is no display to open the window on. {WITHOUT_A_WINDOW}"));
    }
    Ok(options)
}

#[cfg(not(target_os = "linux"))]
fn display_options() -> Result<NativeOptions, String> {
    Ok(NativeOptions::default())
}
