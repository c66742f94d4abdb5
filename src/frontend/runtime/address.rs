//! Where a runtime listens.

use std::fmt;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, TcpListener};

use super::value_of;
use crate::shell::Argument;
use crate::text::printable;

const LOOPBACK: &str = "127.0.0.1";

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Address {
    /// Never empty. A name or an IP address each, without brackets.
    hosts: Vec<String>,
    pub port: u16,
    /// What comes before every path, such as `/llama`.
    pub prefix: String,
}

impl Address {
    /// `hosts` are separated by commas. An empty one stands for every interface.
    pub fn new(hosts: &str, port: u16) -> Result<Self, String> {
        let plain = |host: &str| Some(host.trim().trim_matches(['[', ']'])).filter(|it| !it.is_empty()).map(Into::into);
        let hosts: Vec<String> = hosts.split(',').map(|host| plain(host).unwrap_or("0.0.0.0".into())).collect();
        let is_name = |host: &str| host.chars().all(|c| c.is_ascii_alphanumeric() || "-._".contains(c));
        match hosts.iter().find(|host| host.parse::<IpAddr>().is_err() && (!is_name(host) || host.ends_with(".sock"))) {
            Some(host) => Err(format!("{} is no host name or IP address. Use {LOOPBACK}.", printable(host))),
            None => Ok(Self { hosts, port, prefix: String::new() }),
        }
    }

    /// `[http://]HOST[:PORT][/PREFIX]`. Without a scheme, a missing port is `usual_port`. Empty text is loopback.
    pub fn from_link(text: &str, usual_port: u16) -> Result<Self, String> {
        let (usual_port, rest) = match text.split_once("://") {
            None => (usual_port, text),
            Some(("http", rest)) => (80, rest),
            Some(_) => return Err("the server does not use plain HTTP. Copy the command.".to_owned()),
        };
        let (place, prefix) = rest.split_once('/').unwrap_or((rest, ""));
        let with_port = place.rsplit_once(':').filter(|(host, _)| !host.contains(':') || host.ends_with(']'));
        let (host, port) =
            with_port.map_or((place, usual_port), |(host, port)| (host, port.parse().unwrap_or(usual_port)));
        Ok(Self { prefix: prefix.to_owned(), ..Self::new(if place.is_empty() { LOOPBACK } else { host }, port)? })
    }

    /// Reads `--host` and `--port`, and adds whichever is missing: loopback, and the usual port or else a free one.
    pub(in crate::frontend) fn settle(args: &mut Vec<Argument>, usual_port: u16) -> Result<Self, String> {
        let given = |flag| value_of(args, flag).map(ToString::to_string);
        let (host, port) = (given("--host"), given("--port"));
        let number = |text: &String| {
            text.trim().parse::<u16>().map_err(|_| format!("{} is no port. Use 1 to 65535.", printable(text)))
        };
        let port = port.as_ref().map(number).transpose()?.filter(|&port| port > 0);
        let free = |port| Some(TcpListener::bind((LOOPBACK, port)).ok()?.local_addr().ok()?.port());
        let chosen = port.or_else(|| free(usual_port)).or_else(|| free(0)).unwrap_or(usual_port);
        if host.is_none() {
            args.extend(["--host", LOOPBACK].map(Argument::from));
        }
        if port.is_none() {
            args.extend(["--port".into(), chosen.to_string().into()]);
        }
        Self::new(host.as_deref().unwrap_or(LOOPBACK), chosen)
    }

    pub fn hosts(&self) -> &[String] {
        &self.hosts
    }

    pub fn is_loopback(&self) -> bool {
        let is_loopback = |host: &String| host.parse::<IpAddr>().is_ok_and(|ip| ip.is_loopback());
        self.hosts.iter().all(|host| is_loopback(host) || host.eq_ignore_ascii_case("localhost"))
    }

    /// A server on every interface is reached through loopback.
    pub fn reachable_host(&self) -> String {
        match self.hosts[0].parse() {
            Ok(IpAddr::V4(Ipv4Addr::UNSPECIFIED)) => LOOPBACK.to_owned(),
            Ok(IpAddr::V6(Ipv6Addr::UNSPECIFIED)) => Ipv6Addr::LOCALHOST.to_string(),
            _ => self.hosts[0].clone(),
        }
    }
}

/// As a link, without a closing slash.
impl fmt::Display for Address {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let host = self.reachable_host();
        let host = if host.contains(':') { format!("[{host}]") } else { host };
        write!(f, "http://{host}:{}", self.port)?;
        self.prefix.split('/').filter(|part| !part.is_empty()).try_for_each(|part| write!(f, "/{part}"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_taken_usual_port_gives_way_but_a_chosen_one_does_not() {
        let taken = TcpListener::bind((LOOPBACK, 0)).expect("a free port");
        let port = taken.local_addr().expect("an address").port();
        let mut args = Vec::new();
        let address = Address::settle(&mut args, port).expect("an address");
        assert!(address.is_loopback() && address.port != port);
        assert_eq!(args, ["--host", LOOPBACK, "--port", &address.port.to_string()].map(Argument::from));

        let mut args = ["--host", "::", "--port", &port.to_string()].map(Argument::from).to_vec();
        let address = Address::settle(&mut args, 1).expect("an address");
        assert_eq!((address.to_string(), address.is_loopback()), (format!("http://[::1]:{port}"), false));
    }

    #[test]
    fn only_hosts_are_taken_for_hosts() {
        for text in ["a@b", "a/b", "llama.sock", "a b"] {
            assert!(Address::new(text, 1).is_err(), "{text}");
        }
        assert!(!Address::new("127.0.0.1,192.0.2.1", 1).expect("two hosts").is_loopback());
    }
}
