//! From a driver's name for a GPU to its entry in the catalogue. In doubt there is none: no speed beats a wrong one.

use super::{Adapter, Memory, Vendor};
use crate::hardware::Catalogue;
use crate::hardware::catalogue::{Device, DeviceKind};
use crate::hardware::name::{TypedName, without_size, words};
use crate::text::is_same_name;

/// The 56 and the 64 share this name, so the slower stands for both.
const VEGA: (&str, &str) = ("Radeon RX Vega", "Radeon RX Vega 56");
/// Products that share a name are one for speeds if their TFLOPS differ by less than this factor.
const ALIKE: f64 = 1.15;

pub fn identify<'a>(catalogue: &'a Catalogue, adapter: &Adapter, ram_bytes: u64) -> Option<&'a Device> {
    let exact = catalogue.gpus().find(|device| is_same_name(&device.name, &adapter.name));
    exact.or_else(|| match adapter.memory {
        Memory::Dedicated(bytes) => card(catalogue, adapter, bytes),
        _ if adapter.vendor == Vendor::Apple => apple(catalogue, &adapter.name, ram_bytes),
        _ => integrated(catalogue, adapter.vendor, &adapter.name),
    })
}

fn card<'a>(catalogue: &'a Catalogue, adapter: &Adapter, bytes: u64) -> Option<&'a Device> {
    // The PCI table names every product of a chip: "Navi 32 [Radeon RX 7700 XT / 7800 XT]".
    let products = adapter.name.split_once('[').map_or(adapter.name.as_str(), |(_, products)| products);
    let names = products.split('/').map(|name| if name.trim().ends_with(VEGA.0) { VEGA.1 } else { name });
    let names: Vec<_> = names.map(TypedName::new).collect();
    let is_named = |device: &Device| names.iter().any(|name| name.lacks(device).is_some_and(|it| it.is_empty()));
    let cards = made_by(catalogue, adapter.vendor, DeviceKind::Discrete);
    slowest_if_alike(cards.filter(|device| is_sold_with(device, bytes) && is_named(device)))
}

/// The MI50 and the MI60, for one, have the same name in every table.
fn slowest_if_alike<'a>(devices: impl Iterator<Item = &'a Device>) -> Option<&'a Device> {
    let (devices, fp32): (Vec<_>, _) = (devices.collect(), |device: &Device| device.fp32.unwrap_or(0.0));
    let slowest = devices.iter().copied().min_by(|a, b| fp32(a).total_cmp(&fp32(b)))?;
    let is_alike = |it: &&Device| it.bandwidth == slowest.bandwidth && fp32(it) <= fp32(slowest) * ALIKE;
    devices.iter().all(is_alike).then_some(slowest)
}

/// The GPU of a Core Ultra 200, which Linux names only by its family: "Intel(R) Graphics (LNL)".
pub fn arc_in(cpu: &str) -> Option<String> {
    let mut words = cpu.split_whitespace().skip_while(|word| *word != "Ultra").skip(1);
    let (tier, model) = (words.next()?, words.next()?.strip_prefix('2')?);
    let family = [('V', 'V'), ('H', 'T')].into_iter().find(|(suffix, _)| model.ends_with(*suffix))?.1;
    Some(format!("Arc {}{family}", if tier == "5" { 130 } else { 140 }))
}

/// These end in their model number, such as 780M or GB10.
pub fn integrated<'a>(catalogue: &'a Catalogue, vendor: Vendor, name: &str) -> Option<&'a Device> {
    // Of "Arc Graphics 130V / 140V", the full chip is the common one. AMD's pairs are too far apart to guess.
    let found = name.rsplit('/').next().filter(|_| vendor == Vendor::Intel || !name.contains('/'))?.to_lowercase();
    let found = without_size(&found).0;
    let is_named = |number: &str| number.contains(|c: char| c.is_ascii_digit()) && words(&found).any(|it| it == number);
    let ends_in_it =
        |device: &&Device| words(&without_size(&device.name.to_lowercase()).0).last().is_some_and(is_named);
    only(made_by(catalogue, vendor, DeviceKind::Unified).filter(ends_in_it))
}

/// Without the number of cores, the RAM's size may still tell the variants of a chip apart.
fn apple<'a>(catalogue: &'a Catalogue, name: &str, ram_bytes: u64) -> Option<&'a Device> {
    let chip = |name: &str| name.split(" (").next().map(str::to_owned);
    only(catalogue.gpus().filter(|device| chip(&device.name) == chip(name) && is_sold_with(device, ram_bytes)))
}

fn made_by(catalogue: &Catalogue, vendor: Vendor, kind: DeviceKind) -> impl Iterator<Item = &Device> {
    let may_be_theirs = move |device: &Device| device.vendor.is_empty() || device.vendor == vendor.label();
    catalogue.gpus().filter(move |device| device.kind == kind && may_be_theirs(device))
}

fn is_sold_with(device: &Device, reported: u64) -> bool {
    device.sizes_reported_as(reported).next().is_some()
}

fn only<'a>(mut devices: impl Iterator<Item = &'a Device>) -> Option<&'a Device> {
    devices.next().filter(|_| devices.next().is_none())
}
