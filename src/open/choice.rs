//! Which of a listing's quants to open.

use super::{Listing, OpenError, open_with};
use crate::model::Model;
use crate::source::{FetchError, Reading};
use crate::text::abridged_list;

const MOST_TRIES: usize = 8;

/// The quant named. With none named, the default one or, where that is damaged or cannot run alone, another.
pub fn open(listing: &Listing, quant: Option<&str>, reading: &Reading) -> Result<Model, OpenError> {
    let chosen = listing.choose(quant).ok_or_else(|| no_such_quant(listing, quant.unwrap_or_default()))?;
    let first = open_with(chosen.source(), reading);
    let is_its_own_fault = match &first {
        Ok(model) => !model.is_runnable(),
        Err(OpenError::Fetch { error, .. }) => matches!(error, FetchError::Missing(_)),
        Err(_) => true,
    };
    if quant.is_some() || !is_its_own_fault {
        return first;
    }
    let others = listing.quants.iter().filter(|other| *other != chosen).take(MOST_TRIES);
    let others = others.take_while(|_| !reading.cancel.is_requested());
    others.flat_map(|other| open_with(other.source(), reading)).find(Model::is_runnable).map_or(first, Ok)
}

fn no_such_quant(listing: &Listing, quant: &str) -> OpenError {
    let labels = listing.quants.iter().map(|quant| quant.label().unwrap_or_else(|| quant.name.clone()));
    let offered = abridged_list(&labels.collect::<Vec<_>>(), 40);
    OpenError::NoSuchQuant { name: listing.title.clone(), quant: quant.to_owned(), offered }
}
