//! What can be bought, and for how much: the launch prices of `resources/prices.ron`, and the user's own.

use std::collections::HashMap;
use std::sync::LazyLock;

use serde::{Deserialize, Serialize};

use super::catalogue::{Device, DeviceKind};
use super::{Catalogue, Dollars};
use crate::resource::resource;
use crate::store::{Entry, Named, StoredFile, read_name};
use crate::text::is_same_name;

/// What the user's price for RAM is called among their others.
pub const RAM_NAME: &str = "RAM, 1 GiB";

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct BuiltIn {
    sources: HashMap<Source, String>,
    ram_per_gib: (Dollars, Source),
    data_centre: Vec<String>,
    products: Vec<Listing>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash, Deserialize)]
enum Source {
    Trackaroo,
    HuggingFace,
    LlmSizer,
    Framework,
    Unchecked,
    Ram,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Listing {
    device: String,
    gib: u64,
    price: Option<(u64, Source)>,
    computer: Option<String>,
}

static BUILT_IN: LazyLock<BuiltIn> = LazyLock::new(|| resource!("prices"));

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct OwnPrices {
    pub prices: Named<OwnPrice>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct OwnPrice {
    /// [`Product::name`] or [`RAM_NAME`].
    #[serde(deserialize_with = "read_name")]
    pub name: String,
    pub price: Dollars,
}

impl StoredFile for OwnPrices {
    const FILE: &'static str = "prices.ron";
    const VERSION: u32 = 1;
}

impl Entry for OwnPrice {
    fn name(&self) -> &str {
        &self.name
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Price {
    pub dollars: Dollars,
    /// A phrase, such as "launch price, from Trackaroo".
    pub source: &'static str,
}

/// A card, or a computer with unified memory, in one of the sizes that it is sold in.
#[derive(Clone, Copy, Debug)]
pub struct Product<'a> {
    pub device: &'a Device,
    pub gib: u64,
    pub launch_price: Option<Price>,
    /// The user's own, or else the launch price.
    pub price: Option<Price>,
    pub computer: Option<&'static str>,
    /// It is in the built-in list, or the user has priced or described it.
    pub is_on_offer: bool,
}

pub fn built_in_ram_price() -> Price {
    let (dollars, source) = BUILT_IN.ram_per_gib;
    Price { dollars, source: &BUILT_IN.sources[&source] }
}

/// The catalogue tells laptop GPUs only by their makers' names: "Laptop", or an M or S after a Radeon's or Arc's number.
pub fn is_laptop_gpu(name: &str) -> bool {
    let is_number = |rest: &str| rest.chars().rev().take_while(char::is_ascii_digit).count() >= 3;
    name.contains("Laptop") || name.strip_suffix(['M', 'S']).is_some_and(is_number)
}

impl OwnPrices {
    pub fn of(&self, name: &str) -> Option<Price> {
        self.prices.called(name).map(|own| Price { dollars: own.price, source: "your price" })
    }

    pub fn ram_per_gib(&self) -> Price {
        self.of(RAM_NAME).unwrap_or_else(built_in_ram_price)
    }

    /// All that can be bought by itself, which leaves out integrated and laptop GPUs.
    pub fn products<'a>(&self, catalogue: &'a Catalogue) -> Vec<Product<'a>> {
        let product = |device: &'a Device, gib| {
            let listing = BUILT_IN.products.iter().find(|it| it.gib == gib && it.device == device.name);
            let price =
                |(dollars, source)| Price { dollars: Dollars::whole(dollars), source: &BUILT_IN.sources[&source] };
            let launch_price = listing.and_then(|it| it.price).map(price);
            let price = self.of(&product_name(device, gib)).or(launch_price);
            let is_on_offer = listing.is_some() || price.is_some() || catalogue.is_own(&device.name);
            Product {
                device,
                gib,
                launch_price,
                price,
                computer: listing.and_then(|it| it.computer.as_deref()),
                is_on_offer,
            }
        };
        let devices = catalogue.gpus().filter(|device| !is_laptop_gpu(&device.name));
        devices.flat_map(|device| device.memory_gib.iter().map(move |&gib| product(device, gib))).collect()
    }

    /// The names that belong to nothing, such as those mistyped in the file.
    pub fn strays(&self, products: &[Product<'_>]) -> Vec<&str> {
        let names: Vec<String> = products.iter().map(Product::name).chain([RAM_NAME.to_owned()]).collect();
        self.prices.iter().map(Entry::name).filter(|own| !names.iter().any(|name| is_same_name(name, own))).collect()
    }
}

fn product_name(device: &Device, gib: u64) -> String {
    format!("{}, {gib} GiB", device.name)
}

impl Product<'_> {
    /// The user's price is kept under it.
    pub fn name(&self) -> String {
        product_name(self.device, self.gib)
    }

    /// Without the size where a card has only one.
    pub fn label(&self) -> String {
        match self.computer {
            Some(computer) => format!("{computer}, {} GiB, {}", self.gib, self.device.name),
            None if self.is_card() && self.device.memory_gib.len() == 1 => self.device.name.clone(),
            None => self.name(),
        }
    }

    pub fn is_card(&self) -> bool {
        self.device.kind == DeviceKind::Discrete
    }

    pub fn is_for_data_centres(&self) -> bool {
        BUILT_IN.data_centre.iter().any(|start| self.device.name.starts_with(start))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_listing_is_one_product_of_the_catalogue() {
        let catalogue = Catalogue::default();
        let products = OwnPrices::default().products(&catalogue);
        assert_eq!(products.iter().filter(|it| it.is_on_offer).count(), BUILT_IN.products.len());
    }

    #[test]
    fn laptop_gpus_are_told_from_cards() {
        assert!(["GeForce GTX 1070 Laptop", "Radeon RX 6800M", "Radeon RX 7600S"].into_iter().all(is_laptop_gpu));
        assert!(!["L40S", "H100 SXM", "GeForce RTX 4090"].into_iter().any(is_laptop_gpu));
    }
}
