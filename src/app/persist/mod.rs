//! The stored files as the window sees them. They are read and written on a thread of their own, never in a frame.

mod cached_file;
mod disk_queue;
mod looks;

use std::time::{Duration, Instant};

pub use cached_file::CachedFile;
pub use disk_queue::DiskQueue;
pub use looks::apply_looks;

use crate::hardware::prices::OwnPrices;
use crate::hardware::stored::{Machines, OwnDevices};
use crate::installed::Folders;
use crate::open::RecentModels;
use crate::run::Programs;
use crate::settings::preferences::Preferences;
use crate::settings::session::Session;
use crate::settings::stored::{Presets, Profiles, StoredSettings};
use crate::store::Store;

/// A key that is held down changes a value many times a second.
const BETWEEN_WRITES: Duration = Duration::from_secs(1);

pub struct StoredFiles {
    pub disk: DiskQueue,
    pub recent: CachedFile<RecentModels>,
    pub profiles: CachedFile<Profiles>,
    pub presets: CachedFile<Presets>,
    pub devices: CachedFile<OwnDevices>,
    pub machines: CachedFile<Machines>,
    pub prices: CachedFile<OwnPrices>,
    /// It is first read when the installed models are shown.
    pub folders: CachedFile<Folders>,
    pub programs: CachedFile<Programs>,
    pub preferences: CachedFile<Preferences>,
    /// As this window would have the next one start.
    pub next_preferences: Preferences,
    /// As this window last saved them, and when.
    saved_preferences: Preferences,
    pub settings_at_start: StoredSettings,
    session: CachedFile<Session>,
    pub next_session: Session,
    saved_session: Session,
    saved_at: Option<Instant>,
}

impl StoredFiles {
    /// Waits for the files, because the first frame needs their theme and settings.
    pub fn open(ctx: &egui::Context, store: &Store) -> Self {
        let disk = DiskQueue::start(ctx);
        let preferences = CachedFile::<Preferences>::read(store, &disk);
        let session = CachedFile::<Session>::read(store, &disk);
        let mut files = Self {
            settings_at_start: StoredSettings::of(preferences.content().settings.settings()),
            next_session: session.content().sensible(),
            saved_session: session.content().sensible(),
            session,
            recent: CachedFile::read(store, &disk),
            profiles: CachedFile::read(store, &disk),
            presets: CachedFile::read(store, &disk),
            devices: CachedFile::read(store, &disk),
            machines: CachedFile::read(store, &disk),
            prices: CachedFile::read(store, &disk),
            folders: CachedFile::unread(store, &disk),
            programs: CachedFile::read(store, &disk),
            next_preferences: preferences.content().clone(),
            saved_preferences: preferences.content().clone(),
            saved_at: None,
            preferences,
            disk,
        };
        files.remove_stored_secrets();
        files
    }

    /// Version 1 could hold keys. Writing a file again leaves them out.
    fn remove_stored_secrets(&mut self) {
        if self.preferences.content().settings.holds_secrets() {
            self.preferences.change(|_| ());
        }
        if self.profiles.content().profiles.iter().any(|profile| profile.settings.holds_secrets()) {
            self.profiles.change(|_| ());
        }
    }

    /// Returns whether either file has been read anew. Their problems are shown in the hardware panel.
    pub fn poll_hardware(&mut self) -> bool {
        self.devices.poll() | self.machines.poll()
    }

    /// Returns the new problems of those files that have no place of their own to show them.
    pub fn poll_others(&mut self) -> impl Iterator<Item = String> + use<> {
        self.folders.poll();
        self.prices.poll();
        let problems = [
            self.preferences.poll_problem(),
            self.session.poll_problem(),
            self.recent.poll_problem(),
            self.profiles.poll_problem(),
            self.presets.poll_problem(),
            self.programs.poll_problem(),
        ];
        problems.into_iter().flatten()
    }

    pub fn save_preferences_when_due(&mut self, ctx: &egui::Context) {
        looks::read_looks(ctx, &mut self.next_preferences);
        match self.saved_at.and_then(|at| BETWEEN_WRITES.checked_sub(at.elapsed())) {
            Some(wait)
                if self.next_preferences != self.saved_preferences || self.next_session != self.saved_session =>
            {
                ctx.request_repaint_after(wait)
            }
            _ => self.save_preferences(),
        }
    }

    fn save_preferences(&mut self) {
        if self.next_preferences != self.saved_preferences {
            let after = self.next_preferences.clone();
            let before = std::mem::replace(&mut self.saved_preferences, after.clone());
            self.preferences.change(move |stored| stored.take_changes(&before, &after));
            self.saved_at = Some(Instant::now());
        }
        if self.next_session != self.saved_session {
            let after = self.next_session.clone();
            let before = std::mem::replace(&mut self.saved_session, after.clone());
            self.session.change(move |stored| stored.take_changes(&before, &after));
            self.saved_at = Some(Instant::now());
        }
    }

    /// Returns once every change so far is on disk.
    pub fn flush(&mut self) {
        self.save_preferences();
        self.disk.wait();
    }
}
