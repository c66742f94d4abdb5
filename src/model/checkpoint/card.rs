//! The scores in a model card's front matter.

use serde_json::Value as Json;

pub const MAX_CARD_BYTES: u64 = 4 << 20;
const MOST_SCORES: usize = 12;

#[derive(Clone, Debug, PartialEq)]
pub struct Score {
    /// The data set and the metric.
    pub name: String,
    pub value: f64,
    /// The weights are quantised, and the score is that of the model that they were made from.
    pub is_original_s: bool,
}

impl Score {
    /// Two decimals, and then a star or the space for one.
    pub fn text(&self) -> String {
        format!("{:.2}{}", self.value, if self.is_original_s { '*' } else { ' ' })
    }
}

/// A card that cannot be read has no scores. `own_name` tells a quant's own scores from those that it inherited.
pub fn scores(card: &str, own_name: &str, is_quantized: bool) -> Vec<Score> {
    let mut lines = card.trim_start().lines().map(str::trim_end);
    if lines.next() != Some("---") {
        return Vec::new();
    }
    let front = lines.take_while(|line| *line != "---").collect::<Vec<_>>().join("\n");
    let front: Json = serde_saphyr::from_str(&front).unwrap_or_default();
    let mut scores = Vec::new();
    for model in items(&front["model-index"]) {
        let is_own = model["name"].as_str().and_then(|name| name.rsplit('/').next()) == own_name.rsplit('/').next();
        for (result, metric) in
            items(&model["results"]).flat_map(|it| items(&it["metrics"]).map(move |metric| (it, metric)))
        {
            let name = |json: &Json| json["name"].as_str().or(json["type"].as_str()).map(|name| format!("{name:.60}"));
            let name = [name(&result["dataset"]), name(metric)].into_iter().flatten().collect::<Vec<_>>().join(", ");
            let value = metric["value"].as_f64().or_else(|| metric["value"].as_str()?.trim().parse().ok());
            let value = value.filter(|value| value.abs() < 1e12);
            scores.extend(value.map(|value| Score { name, value, is_original_s: is_quantized && !is_own }));
        }
    }
    scores.truncate(MOST_SCORES);
    scores
}

fn items(json: &Json) -> impl Iterator<Item = &Json> {
    json.as_array().into_iter().flatten()
}
