//! Refusals, retries, stalls and cancelling.

use std::io::Read;

use super::*;

fn silence() {
    std::thread::sleep(std::time::Duration::from_secs(600));
}

struct Silent;

impl Read for Silent {
    fn read(&mut self, _: &mut [u8]) -> std::io::Result<usize> {
        silence();
        Ok(0)
    }
}

struct Trickle(Box<dyn Read>);

impl Read for Trickle {
    fn read(&mut self, buffer: &mut [u8]) -> std::io::Result<usize> {
        std::thread::sleep(std::time::Duration::from_millis(20));
        self.0.read(&mut buffer[..2])
    }
}

#[test]
fn each_refusal_names_its_remedy_after_a_bounded_number_of_requests() {
    let cases = [
        (403, ("x-error-code", "GatedRepo"), "accept its terms", 1),
        (401, ("x-error-code", "GatedRepo"), "accept its terms", 2),
        (401, ("x-error-code", "RepoNotFound"), "private or gated", 2),
        (401, ("x-error-message", "Invalid credentials in Authorization header"), "make a new one", 2),
        (403, ("server", "hub"), "lacks permission", 1),
        (404, ("x-error-code", "RevisionNotFound"), "no such branch", 1),
        (404, ("x-error-code", "EntryNotFound"), "no such file", 1),
        (429, ("x-error-code", "EgressLimitReached"), "transfer limit", 1),
        (429, ("retry-after", "0"), "rate-limiting", 3),
        (429, ("ratelimit", "\"resolvers\";r=0;t=240"), "try again in 240 s", 1),
        (429, ("retry-after", "Fri, 01 Jan 2100 00:00:00 GMT"), "rate-limiting", 1),
        (503, ("retry-after", "0"), "try again later", 3),
        (302, ("location", "/again?signature=secret"), "in a loop", 21),
        (302, ("location", "file:///m.gguf"), "leads nowhere", 1),
        (200, ("content-type", "text/html"), "sign in", 1),
    ];
    for (status, (name, value), remedy, requests) in cases {
        for source in ["o/r", "hf.co/o/r/blob/main/m.gguf"] {
            let hub = Server::start(move |_| Response::text(status, "<!DOCTYPE html><p>Welcome").with(name, value));
            let error = open(source, &reading(&[("HF_ENDPOINT", &hub.url), ("HF_TOKEN", "secret")])).expect_err(remedy);
            assert!(error.contains(remedy) && !error.contains("secret"), "{error}");
            assert_eq!(hub.requests().len(), requests, "{error}");
        }
    }
}

#[test]
fn a_passing_failure_is_tried_again() {
    let server = serving(|path, request| match request.number {
        0 => Response::text(502, ""),
        2 => Response::text(429, "").with("retry-after", "0"),
        _ => ranged(path, request),
    });
    assert_is_the_model(open(&format!("{}/m.gguf", server.url), &reading(&[])));
}

#[test]
fn a_server_that_hangs_up_is_named_without_the_signature() {
    let listener = std::net::TcpListener::bind("127.0.0.1:0").expect("a free port");
    let link = format!("http://{}/m.gguf?signature=secret", listener.local_addr().expect("an address"));
    std::thread::spawn(move || listener.incoming().for_each(drop));
    let error = open(&link, &reading(&[])).expect_err("nothing answers");
    assert!(error.contains("cannot reach 127.0.0.1") && !error.contains("secret"), "{error}");
}

#[test]
fn a_stall_before_or_within_the_body_ends_in_an_error() {
    let before = Server::start(|_| {
        silence();
        Response::text(500, "")
    });
    let within = serving(|path, request| {
        let whole = ranged(path, request);
        Response { body: Box::new(whole.body.take(5000).chain(Silent)), ..whole }
    });
    for server in [before, within] {
        let error =
            open(&format!("{}/m.gguf", server.url), &reading(&[("WILLFIT_TIMEOUT", "0.3")])).expect_err("a stall");
        assert!(error.contains("stopped answering"), "{error}");
    }
}

#[test]
fn cancel_ends_a_stall_and_a_wait() {
    let stalled = reading(&[]);
    let cancel = stalled.cancel.clone();
    let server = Server::start(move |_| {
        cancel.request();
        silence();
        Response::text(500, "")
    });
    assert_eq!(open(&format!("{}/m.gguf", server.url), &stalled).expect_err("cancelled"), "m.gguf: cancelled");

    let (server, waiting) = (Server::start(|_| Response::text(429, "").with("retry-after", "50")), reading(&[]));
    std::thread::scope(|scope| {
        let opening = scope.spawn(|| open(&format!("{}/m.gguf", server.url), &waiting));
        while waiting.progress.wait().is_none() && !opening.is_finished() {
            std::thread::yield_now();
        }
        assert!(waiting.progress.wait().expect("a reason").starts_with("Rate-limited"));
        waiting.cancel.request();
        assert_eq!(opening.join().expect("no panic").expect_err("cancelled"), "m.gguf: cancelled");
    });
    assert_eq!(server.requests().len(), 1);
}

#[test]
fn a_file_that_changes_between_ranges_is_refused() {
    let server =
        serving(|path, request| ranged(path, request).without("etag").with("etag", &request.number.to_string()));
    assert!(open(&format!("{}/m.gguf", server.url), &reading(&[])).expect_err("it changed").contains("changed"));
}

#[test]
fn a_server_that_trickles_is_given_up() {
    let server = serving(|path, request| {
        let whole = ranged(path, request);
        Response { body: Box::new(Trickle(whole.body)), ..whole }
    });
    let error = open(&format!("{}/m.gguf", server.url), &reading(&[("WILLFIT_TIMEOUT", "0.5")])).expect_err("too slow");
    assert!(error.contains("WILLFIT_TIMEOUT"), "{error}");
}

#[test]
fn cut_connections_are_resumed_for_as_long_as_they_bring_something() {
    for (bytes, is_read) in [(100_000, true), (10, false)] {
        let server = serving(move |path, request| {
            let whole = ranged(path, request);
            Response { body: Box::new(whole.body.take(bytes)), ..whole }
        });
        let opened = open(&format!("{}/m.gguf", server.url), &reading(&[]));
        assert_eq!((opened.is_ok(), server.requests().len() > 3), (is_read, is_read), "{:?}", opened.err());
    }
}

#[test]
fn a_public_repository_opens_despite_a_stale_token() {
    let hub = serving(|path, request| match request.headers.get("authorization") {
        Some(_) => Response::text(401, "").with("x-error-code", "RepoNotFound"),
        None => Response::from_folder(path.parent().expect("a folder"), request),
    });
    let model = open("o/r", &reading(&[("HF_ENDPOINT", &hub.url), ("HF_TOKEN", "secret")])).expect("it is public");
    assert_eq!(model.warnings.iter().map(support::code).collect::<Vec<_>>(), ["stale-token"]);
}
