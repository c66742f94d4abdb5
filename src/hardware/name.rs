//! Device names as people type them and as drivers print them. The command line, the picker and detection all read
//! them here.

use super::catalogue::Device;
use crate::units::{GIB, parse_size};

/// Longer text names no device.
const MAX_BYTES: usize = 256;
/// Words that tell none of a vendor's products apart.
const BRANDS: [(&str, &str); 4] = [
    ("NVIDIA", "nvidia geforce tesla gtx rtx"),
    ("AMD", "amd ati radeon rx instinct"),
    ("Intel", "intel arc"),
    ("Apple", "apple silicon"),
];
/// Words that tell no two products apart, such as the makers of boards.
const FILLERS: &str = "gpu graphics card chip vram ram memory with generation workstation edition series desktop \
    founders fe oc gaming asus tuf msi gigabyte evga zotac pny palit sapphire xfx powercolor asrock inno3d \
    gainward rog strix ventus suprim trio aorus windforce eagle trinity nitro pulse mhz mts";
/// What people and drivers write, and what the catalogue has in its place.
const SPELLINGS: [(&str, &str); 13] = [
    ("(r)", " "),
    ("(tm)", " "),
    (" w/", " "),
    ("mobile", "laptop"),
    ("notebook", "laptop"),
    ("with max-q design", "laptop"),
    ("cores", "core"),
    ("channels", "channel"),
    ("single", " 1"),
    ("dual channel", " 2 channel"),
    ("dual-channel", " 2 channel"),
    ("quad channel", " 4 channel"),
    ("quad-channel", " 4 channel"),
];
/// Drivers' names, without their brands, that have other words than the catalogue's.
const DRIVER_NAMES: [(&str, &str); 4] = [
    ("h100hbm3", "h100sxm"),
    ("h200", "h200sxm"),
    ("p100pcie", "p100"),
    // It was made for laptops alone.
    ("2050", "2050laptop"),
];

pub struct TypedName {
    /// Its letters and digits in lower case, without those of its size.
    letters: String,
    pub bytes: Option<u64>,
    /// It ends in dots, as in the table of `nvidia-smi`, so any words may have followed.
    is_cut_short: bool,
}

impl TypedName {
    pub fn new(text: &str) -> Self {
        let text = if text.len() > MAX_BYTES { String::new() } else { text.to_lowercase() };
        // Mesa adds its own name for the chip, and `nvidia-smi -L` the card's serial number.
        let text = ["(radv ", "(uuid"].iter().fold(text.as_str(), |text, end| text.split(end).next().unwrap_or(text));
        let text = product_in_brackets(text).unwrap_or(text);
        let respelt = SPELLINGS.iter().fold(text.to_owned(), |text, (typed, ours)| text.replace(typed, ours));
        let (name, bytes) = without_size(&respelt);
        let letters: String = name.split(|c: char| !c.is_alphanumeric()).map(without_socket_number).collect();
        let known = DRIVER_NAMES.iter().find(|(name, _)| *name == without_brands(&letters));
        let is_cut_short = text.trim_end().ends_with("...") || text.trim_end().ends_with('…');
        Self { letters: known.map_or(letters, |(_, ours)| (*ours).to_owned()), bytes, is_cut_short }
    }

    /// The words of the device's name that were not typed. `None` if something else was, or nothing that tells.
    pub fn lacks(&self, device: &Device) -> Option<Vec<String>> {
        let name = device.name.to_lowercase();
        // A shortcut past most of the catalogue: a number that was typed has to be one of the device's.
        let has_number = |text: &str| text.contains(|c: char| c.is_ascii_digit());
        let is_typed = |word| has_number(word) && self.letters.contains(word);
        if has_number(&self.letters) && device.aliases.is_empty() && !words(&name).any(is_typed) {
            return None;
        }
        let name = without_size(&name).0;
        let (main, details) = name.split_once('(').unwrap_or((&name, ""));
        let brands = BRANDS.iter().filter(|(vendor, _)| device.vendor.is_empty() || device.vendor == *vendor);
        let fillers = brands.flat_map(|(_, words)| words.split(' ')).chain(FILLERS.split_whitespace());
        let is_telling = |word: &&str| fillers.clone().all(|filler| filler != *word);
        let mut needed: Vec<&str> = words(main).collect();
        // The last word counts even if it is a brand, as in "TITAN RTX".
        let last = needed.pop();
        needed.retain(is_telling);
        needed.extend(last);
        let aliases: Vec<String> = device.aliases.iter().map(|it| words(&it.to_lowercase()).collect()).collect();
        let mut optional: Vec<&str> = words(details).filter(is_telling).chain(aliases.iter().map(|it| &**it)).collect();

        let (mut rest, mut has_told) = (self.letters.as_str(), false);
        while !rest.is_empty() {
            let known = needed.iter().chain(&optional).copied().chain(fillers.clone());
            let word = known.filter(|word| !word.is_empty() && rest.starts_with(word)).max_by_key(|word| word.len())?;
            has_told |= take(&mut needed, word) || take(&mut optional, word);
            rest = &rest[word.len()..];
        }
        has_told.then(|| needed.into_iter().map(str::to_owned).collect())
    }

    /// The devices that it may mean. One that is sold with its size wins, and the plain card beats its Ti or its laptop
    /// version.
    pub fn likeliest<'a>(&self, devices: impl Iterator<Item = &'a Device>) -> Vec<&'a Device> {
        let mut found: Vec<_> = devices.filter_map(|device| Some((device, self.lacks(device)?))).collect();
        let has_size = |device: &Device| self.bytes.is_some_and(|bytes| device.sold_size_near(bytes).is_some());
        if found.iter().any(|(device, _)| has_size(device)) {
            found.retain(|(device, _)| has_size(device));
        }
        // "RTX 2060" is the card that has no size in its name.
        let is_plainer = |(one, lacked): &(&Device, Vec<String>), (other, more): &(&Device, Vec<String>)| {
            let says_size = |device: &Device| without_size(&device.name.to_lowercase()).1.is_some();
            let is_shorter = lacked.len() < more.len() || (lacked == more && !says_size(one) && says_size(other));
            is_shorter && lacked.iter().all(|word| more.contains(word))
        };
        let is_beaten = |it| !self.is_cut_short && found.iter().any(|other| is_plainer(other, it));
        found.iter().filter(|it| !is_beaten(it)).map(|(device, _)| *device).collect()
    }

    /// Whether it has the model number of the device, such as 4090 or MI50.
    pub fn shares_number_with(&self, device: &Device) -> bool {
        let is_number = |word: &&str| word.len() >= 4 && word.contains(|c: char| c.is_ascii_digit());
        words(&device.name.to_lowercase()).filter(is_number).any(|number| self.letters.contains(number))
    }
}

impl Device {
    /// Drivers report up to an eighth less than the box, which error correction and firmware take.
    pub(super) fn sizes_reported_as(&self, bytes: u64) -> impl Iterator<Item = u64> {
        let sizes = self.memory_gib.iter().map(|gib| gib * GIB);
        sizes.filter(move |size| (size / 100 * 87..=size / 100 * 102).contains(&bytes))
    }

    /// The size on the box that a typed size stands for. A whole number of GiB stands only for itself.
    pub(super) fn sold_size_near(&self, bytes: u64) -> Option<u64> {
        self.sizes_reported_as(bytes).find(|&size| size == bytes || !bytes.is_multiple_of(GIB))
    }
}

fn take(words: &mut Vec<&str>, word: &str) -> bool {
    words.iter().position(|it| *it == word).map(|index| words.remove(index)).is_some()
}

/// `lspci` prints the maker and the chip first: "NVIDIA Corporation GA102 [GeForce RTX 3090] (rev a1)".
fn product_in_brackets(text: &str) -> Option<&str> {
    let is_product = |name: &&str| without_brands(name) != *name && name.contains(|c: char| c.is_ascii_digit());
    text.split('[').skip(1).filter_map(|rest| Some(rest.split_once(']')?.0)).find(is_product)
}

fn without_brands(mut letters: &str) -> &str {
    let brands = BRANDS.iter().flat_map(|(_, words)| words.split(' '));
    while let Some(rest) = brands.clone().find_map(|brand| letters.strip_prefix(brand)) {
        letters = rest;
    }
    letters
}

pub fn words(name: &str) -> impl Iterator<Item = &str> {
    name.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()).map(without_socket_number)
}

/// Each chip was made for only one generation of SXM.
fn without_socket_number(word: &str) -> &str {
    word.strip_suffix(|c: char| c.is_ascii_digit()).filter(|rest| rest.ends_with("sxm")).unwrap_or(word)
}

/// Takes out a size such as "16gb", "12 g" or "24564 mib". The name is in lower case.
pub fn without_size(name: &str) -> (String, Option<u64>) {
    let is_digit = |c: char| c.is_ascii_digit();
    for (start, _) in name.match_indices(is_digit).filter(|(at, _)| !name[..*at].ends_with(is_digit)) {
        let after = name[start..].trim_start_matches(is_digit);
        let (digits, unit) = (name.len() - start - after.len(), after.trim_start_matches([' ', '-']));
        let unit_length = unit.find(|c: char| !c.is_alphanumeric()).unwrap_or(unit.len());
        let start = match &unit[..unit_length] {
            _ if name[..start].ends_with('.') => continue,
            // The A10G is a name.
            "g" if name[..start].ends_with(char::is_alphanumeric) => continue,
            // A model number that runs into its size, as in "306012gb".
            "gb" | "gib" if digits > 4 => start + 4,
            "g" | "gb" | "gib" | "mb" | "mib" => start,
            _ => continue,
        };
        let end = name.len() - unit.len() + unit_length;
        if let Ok(bytes) = parse_size(&name[start..end].replace('-', "")) {
            return (format!("{} {}", &name[..start], &name[end..]), Some(bytes));
        }
    }
    (name.to_owned(), None)
}
