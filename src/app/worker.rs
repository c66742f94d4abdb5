//! Work that must not hold up a frame.

use std::panic::{AssertUnwindSafe, catch_unwind};

use poll_promise::Promise;

use super::spare_cores::SpareCores;
use crate::plan::Cancel;

#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("willfit hit a bug in this step; please report it, with the model and the settings")]
pub struct Panicked;

/// One piece of work on a thread of its own. Dropping it cancels the work and discards the result.
pub struct Job<T: Send + 'static> {
    promise: Promise<Option<Result<T, Panicked>>>,
    cancel: Cancel,
}

impl<T: Send + 'static> Job<T> {
    pub fn start(ctx: &egui::Context, work: impl FnOnce(&Cancel) -> T + Send + 'static) -> Self {
        let (sender, promise) = Promise::new();
        let cancel = Cancel::default();
        let (ctx, token) = (ctx.clone(), cancel.clone());
        std::thread::spawn(move || {
            sender.send(Some(catch_unwind(AssertUnwindSafe(|| work(&token))).map_err(|_| Panicked)));
            // Only after sending: a frame drawn any sooner would find nothing, and no other would follow.
            ctx.request_repaint();
        });
        Self { promise, cancel }
    }

    /// The result, once.
    pub fn take(&mut self) -> Option<Result<T, Panicked>> {
        self.promise.ready_mut()?.take()
    }
}

impl<T: Send + 'static> Drop for Job<T> {
    fn drop(&mut self) {
        self.cancel.request();
    }
}

/// A value that the worker keeps in step with its input. The last one stays available meanwhile.
pub struct Derived<I, T: Send + 'static> {
    done: Option<(I, Result<T, Panicked>)>,
    running: Option<(I, Job<Option<T>>)>,
}

impl<I, T: Send + 'static> Default for Derived<I, T> {
    fn default() -> Self {
        Self { done: None, running: None }
    }
}

impl<I: Clone + PartialEq + Send + 'static, T: Send + 'static> Derived<I, T> {
    /// Work under way is left to finish, and then the newest input is taken up. Restarting on every change would show
    /// nothing new for as long as a slider moves.
    pub fn follow(
        &mut self,
        ctx: &egui::Context,
        input: &I,
        work: impl FnOnce(&I, &Cancel) -> Option<T> + Send + 'static,
    ) {
        if let Some(result) = self.running.as_mut().and_then(|(_, job)| job.take()) {
            let finished = self.running.take().map(|(input, _)| input);
            self.done = finished.zip(result.transpose()).or(self.done.take());
        }
        if self.is_for(input) {
            self.running = None;
        } else if self.running.is_none() {
            let (owned, cores) = (input.clone(), SpareCores::of(ctx));
            let in_turn = move |cancel: &Cancel| {
                let _core = cores.wait_for_one();
                (!cancel.is_requested()).then(|| work(&owned, cancel))?
            };
            self.running = Some((input.clone(), Job::start(ctx, in_turn)));
        }
    }

    pub fn latest(&self) -> Option<&Result<T, Panicked>> {
        self.done.as_ref().map(|(_, result)| result)
    }

    pub fn is_for(&self, input: &I) -> bool {
        self.done.as_ref().is_some_and(|(done, _)| done == input)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn settle(derived: &mut Derived<u32, u32>, input: u32) -> Option<Result<u32, Panicked>> {
        let ctx = egui::Context::default();
        while !derived.is_for(&input) {
            derived.follow(&ctx, &input, |divisor, _| Some(12 / divisor));
            std::thread::yield_now();
        }
        derived.latest().copied()
    }

    #[test]
    fn a_panic_ends_only_its_own_job() {
        let mut derived = Derived::default();
        assert_eq!(settle(&mut derived, 0), Some(Err(Panicked)));
        assert_eq!(settle(&mut derived, 3), Some(Ok(4)));
    }

    #[test]
    fn the_newest_input_wins() {
        let mut derived = Derived::default();
        derived.follow(&egui::Context::default(), &1, |_, _| Some(99));
        assert_eq!(settle(&mut derived, 2), Some(Ok(6)));
    }

    #[test]
    fn dropping_a_job_cancels_it() {
        let job = Job::start(&egui::Context::default(), |_| ());
        let cancel = job.cancel.clone();
        assert!(!cancel.is_requested());
        drop(job);
        assert!(cancel.is_requested());
    }
}
