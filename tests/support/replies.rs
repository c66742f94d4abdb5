//! What willfit makes of a running program's replies, which a loopback server plays from a script.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex};

use willfit::estimate::Workload;
use willfit::frontend;
use willfit::frontend::runtime::{Address, Client, Measured, Progress, ReportedMemory, Runtime, Sample};
use willfit::open::{self, EXAMPLES, Source};
use willfit::settings::{Loader, Settings};
use willfit::text::decoded;

use super::server::{Response, Server};

/// Unloading waits a moment after each reply that still lists the model.
const MOST_REPLIES: usize = 12;
pub const OLLAMA_NAME: &str = "a:b";

pub struct Player {
    runtime: Runtime,
    server: Server,
    script: Arc<Mutex<VecDeque<String>>>,
}

impl Player {
    pub fn of(loader: &str) -> Self {
        let mut model = open::open(&Source::Example(&EXAMPLES[0])).expect("examples open");
        model.location = format!("ollama:{OLLAMA_NAME}");
        let settings = Settings::of(Loader::named(loader).expect("a loader"));
        let runtime = frontend::runtime(&Workload::new(model), &settings).expect("willfit runs it");
        let script = Arc::new(Mutex::new(VecDeque::<String>::new()));
        let remaining = script.clone();
        let server = Server::start(move |_| {
            let reply = remaining.lock().expect("no thread panicked").pop_front().unwrap_or_default();
            let with_status = reply.split_once(' ').and_then(|(status, body)| Some((status.parse().ok()?, body)));
            let (status, body) = with_status.unwrap_or((200, &reply));
            Response::text(status, body)
        });
        Self { runtime, server, script }
    }

    /// Zero bytes part the replies, and one may start with its status and a space.
    pub fn play(&self, script: &str) -> Option<(Measured, Option<ReportedMemory>)> {
        *self.script.lock().expect("no thread panicked") =
            script.split('\0').take(MOST_REPLIES).map(str::to_owned).collect();
        self.server.forget_requests();
        let address = Address::from_link(&self.server.url, 1).expect("an address");
        let client = Client { address: &address, key: None, is_stopped: &|| false, time_limit: None };
        let sample = Sample::within(4096);
        match &self.runtime {
            Runtime::Program(program) => Some(((program.measure)(&client, &sample).ok()?, None)),
            Runtime::Service(service) => {
                let report =
                    |it: Progress| assert!(it.share.is_none_or(|share| (0.0..=1.0).contains(&share)), "{it:?}");
                let loaded = service.load(&client, &report).ok()?;
                assert!(!loaded.usage().contains('\x1b'));
                let memory = loaded.memory(&client).ok()?;
                Some((loaded.measure(&client, &sample).ok()?, memory))
            }
        }
    }
}

/// The fuzz target. It returns whether any runtime was timed.
pub fn probe(bytes: &[u8]) -> bool {
    thread_local!(static PLAYERS: [Player; 3] = ["llama.cpp", "KoboldCpp", "Ollama"].map(Player::of));
    let script = decoded(bytes);
    let timed: Vec<_> = PLAYERS.with(|players| players.iter().filter_map(|player| player.play(&script)).collect());
    assert!(timed.iter().flat_map(|(it, _)| [it.generation, it.prompt]).all(|speed| speed.is_finite() && speed > 0.0));
    !timed.is_empty()
}
