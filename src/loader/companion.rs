//! The flags that name files to load beside the model.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CompanionRole {
    Projector,
    Draft,
    Adapter,
    ControlVector,
}

/// A companion as a command line names it.
#[derive(Clone, Debug, PartialEq)]
pub struct NamedCompanion {
    pub role: CompanionRole,
    pub source: String,
    pub scale: Option<f64>,
}

impl CompanionRole {
    pub fn label(self) -> &'static str {
        match self {
            Self::Projector => "Projector",
            Self::Draft => "Draft model",
            Self::Adapter => "LoRA adapter",
            Self::ControlVector => "Control vector",
        }
    }

    pub fn flag(self) -> &'static str {
        match self {
            Self::Projector => "--mmproj",
            Self::Draft => "-md",
            Self::Adapter => "--lora",
            Self::ControlVector => "--control-vector",
        }
    }

    pub fn to_args(self, location: &str, scale: Option<f64>) -> [String; 2] {
        let (flag, value) = match scale {
            Some(scale) => (format!("{}-scaled", self.flag()), format!("{location}:{scale}")),
            None => (self.flag().to_owned(), location.to_owned()),
        };
        // The runtime reads these as comma-separated values.
        let needs_quotes = self.is_listed() && value.contains([',', '"']);
        [flag, if needs_quotes { format!("\"{}\"", value.replace('"', "\"\"")) } else { value }]
    }

    /// The flag that has the runtime fetch the file, where there is one. `tagged` is `owner/repo:QUANT`.
    pub fn to_fetching_args(self, link: &str, tagged: Option<String>) -> Option<[String; 2]> {
        match self {
            Self::Projector => Some(["--mmproj-url".to_owned(), link.to_owned()]),
            Self::Draft => Some(["-hfd".to_owned(), tagged?]),
            Self::Adapter | Self::ControlVector => None,
        }
    }

    /// The role, and whether each file is followed by a scale.
    pub(super) fn of_flag(flag: &str) -> Option<(Self, bool)> {
        Some(match flag {
            "-mm" | "--mmproj" | "-mmu" | "--mmproj-url" => (Self::Projector, false),
            "-md" | "--model-draft" | "--spec-draft-model" => (Self::Draft, false),
            "-hfd" | "-hfrd" | "--hf-repo-draft" | "--spec-draft-hf" => (Self::Draft, false),
            "--lora" => (Self::Adapter, false),
            "--lora-scaled" => (Self::Adapter, true),
            "--control-vector" => (Self::ControlVector, false),
            "--control-vector-scaled" => (Self::ControlVector, true),
            _ => return None,
        })
    }

    /// `None` where a scale is missing or is not a number.
    pub(super) fn parse_files(self, value: &str, is_scaled: bool) -> Option<Vec<NamedCompanion>> {
        let named = |item: &str| {
            if !is_scaled {
                return Some(NamedCompanion { role: self, source: item.to_owned(), scale: None });
            }
            let (source, scale) = item.rsplit_once(':')?;
            let scale = scale.trim().parse().ok().filter(|scale: &f64| scale.is_finite())?;
            Some(NamedCompanion { role: self, source: source.to_owned(), scale: Some(scale) })
        };
        if !self.is_listed() {
            return Some(vec![named(value)?]);
        }
        // A line break is part of a name here.
        let mut rows = csv::ReaderBuilder::new()
            .has_headers(false)
            .terminator(csv::Terminator::Any(0))
            .from_reader(value.as_bytes());
        rows.records().next()?.ok()?.iter().map(named).collect()
    }

    pub(super) fn is_listed(self) -> bool {
        matches!(self, Self::Adapter | Self::ControlVector)
    }
}
