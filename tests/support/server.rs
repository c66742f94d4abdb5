//! A web server on the loopback interface that records what it is asked.

use std::collections::HashMap;
use std::io::{BufRead, BufReader, Read, Seek, SeekFrom, Write};
use std::net::{TcpListener, TcpStream};
use std::path::Path;
use std::sync::{Arc, Mutex};

/// It serves until the test program ends.
pub struct Server {
    /// Such as `http://127.0.0.1:4567`.
    pub url: String,
    requests: Arc<Mutex<Vec<Request>>>,
}

#[derive(Clone, Debug)]
pub struct Request {
    /// With the query.
    pub target: String,
    /// Names are in lower case.
    pub headers: HashMap<String, String>,
    pub body: Arc<[u8]>,
    /// How many requests came before.
    pub number: usize,
}

pub struct Response {
    pub status: u16,
    pub headers: Vec<(&'static str, String)>,
    pub body: Box<dyn Read>,
}

impl Server {
    pub fn start(answer: impl Fn(&Request) -> Response + Send + Sync + 'static) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").expect("a free port");
        let url = format!("http://{}", listener.local_addr().expect("an address"));
        let requests = Arc::new(Mutex::new(Vec::new()));
        let (log, answer) = (requests.clone(), Arc::new(answer));
        std::thread::spawn(move || {
            for stream in listener.incoming().flatten() {
                let (log, answer) = (log.clone(), answer.clone());
                std::thread::spawn(move || serve(stream, &log, &*answer));
            }
        });
        Self { url, requests }
    }

    /// Serves the files of `folder` under any path that ends in their names, and lists them as Hugging Face does.
    pub fn of_folder(folder: &Path) -> Self {
        let folder = folder.to_owned();
        Self::start(move |request| Response::from_folder(&folder, request))
    }

    pub fn requests(&self) -> Vec<Request> {
        self.requests.lock().expect("no thread panicked").clone()
    }

    pub fn forget_requests(&self) {
        self.requests.lock().expect("no thread panicked").clear();
    }
}

impl Request {
    pub fn file_name(&self) -> &str {
        self.target.split('?').next().and_then(|path| path.rsplit('/').next()).unwrap_or_default()
    }

    pub fn range(&self) -> Option<std::ops::Range<u64>> {
        let (first, last) = self.headers.get("range")?.strip_prefix("bytes=")?.split_once('-')?;
        Some(first.parse().ok()?..last.parse::<u64>().ok()? + 1)
    }
}

impl Response {
    pub fn text(status: u16, text: &str) -> Self {
        let body = Box::new(std::io::Cursor::new(text.to_owned()));
        Self { status, headers: vec![("content-length", text.len().to_string())], body }
    }

    pub fn redirect(location: &str) -> Self {
        Self::text(302, "").with("location", location)
    }

    pub fn file(path: &Path, range: Option<std::ops::Range<u64>>) -> Self {
        let Ok(mut file) = std::fs::File::open(path) else { return Self::text(404, "") };
        let facts = file.metadata().expect("an open file");
        let length = facts.len();
        let (start, end) = range.as_ref().map_or((0, length), |range| (range.start, range.end.min(length)));
        if start >= length {
            return Self::text(416, "");
        }
        file.seek(SeekFrom::Start(start)).expect("a place in the file");
        let whole = Self { status: 200, headers: Vec::new(), body: Box::new(file.take(end - start)) }
            .with("content-length", &(end - start).to_string())
            .with("etag", &format!("\"{:?}\"", facts.modified().expect("a time")));
        match range {
            Some(_) => {
                Self { status: 206, ..whole }.with("content-range", &format!("bytes {start}-{}/{length}", end - 1))
            }
            None => whole,
        }
    }

    pub fn from_folder(folder: &Path, request: &Request) -> Self {
        if !request.target.starts_with("/api/models/") {
            return Self::file(&folder.join(request.file_name()), request.range());
        }
        let entries = folder.read_dir().expect("a folder").flatten().map(|entry| {
            let size = entry.metadata().expect("a file").len();
            serde_json::json!({ "type": "file", "path": entry.file_name().to_string_lossy(), "size": size })
        });
        Self::text(200, &entries.collect::<serde_json::Value>().to_string())
    }

    pub fn with(mut self, name: &'static str, value: &str) -> Self {
        self.headers.push((name, value.to_owned()));
        self
    }

    pub fn without(mut self, name: &str) -> Self {
        self.headers.retain(|(held, _)| *held != name);
        self
    }
}

fn serve(mut stream: TcpStream, log: &Mutex<Vec<Request>>, answer: &dyn Fn(&Request) -> Response) -> Option<u64> {
    let mut reader = BufReader::new(&stream);
    let mut lines = reader.by_ref().lines().map_while(Result::ok).take_while(|line| !line.is_empty());
    let target = lines.next()?.split(' ').nth(1)?.to_owned();
    let header = |line: String| line.split_once(": ").map(|(name, value)| (name.to_lowercase(), value.to_owned()));
    let headers: HashMap<_, _> = lines.filter_map(header).collect();
    let mut body = vec![0; headers.get("content-length").map_or(Some(0), |length| length.parse().ok())?];
    reader.read_exact(&mut body).ok()?;
    let mut request = Request { target, headers, body: body.into(), number: 0 };
    {
        let mut log = log.lock().ok()?;
        request.number = log.len();
        log.push(request.clone());
    }
    let mut response = answer(&request);
    let headers: String = response.headers.iter().map(|(name, value)| format!("{name}: {value}\r\n")).collect();
    let head = format!("HTTP/1.1 {} Status\r\nconnection: close\r\n{headers}\r\n", response.status);
    stream.write_all(head.as_bytes()).ok()?;
    std::io::copy(&mut response.body, &mut stream).ok()
}
