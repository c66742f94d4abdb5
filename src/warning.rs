//! What a result cannot promise, carried along with it.

use serde::Serialize;

use crate::settings::SettingId;

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Warning {
    pub code: WarningCode,
    pub message: String,
    #[serde(skip)]
    pub makes_approximate: bool,
    #[serde(skip)]
    pub remedy: Option<Box<Remedy>>,
}

/// What a button can do about a warning.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Remedy {
    /// Text for a terminal or a configuration file.
    Copy { label: &'static str, text: String },
    /// Values as a person types them.
    Set { label: &'static str, values: Vec<(SettingId, String)> },
}

impl Warning {
    pub fn new(code: WarningCode, message: impl Into<String>) -> Self {
        Self { code, message: message.into(), makes_approximate: false, remedy: None }
    }

    #[must_use]
    pub fn with_remedy(self, remedy: Option<Remedy>) -> Self {
        Self { remedy: remedy.map(Box::new), ..self }
    }

    /// A warning that part of the model or its settings was not understood.
    pub fn approximate(code: WarningCode, message: impl Into<String>) -> Self {
        Self { makes_approximate: true, ..Self::new(code, message) }
    }
}

/// Programs read these in the JSON, so none may be renamed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum WarningCode {
    AllocationLimit,
    AlreadyQuantized,
    AssumedComponent,
    AutoFit,
    BackendLimit,
    BeyondTrainedContext,
    BigEndian,
    CannotRun,
    CompanionsIgnored,
    CorrectionsOutdated,
    CpuMemoryAlone,
    DownloadFirst,
    DraftNotCounted,
    DraftVocabulary,
    EncodersNotFound,
    Example,
    FitGivesUp,
    FitIgnored,
    FlagDropped,
    FlagIgnored,
    FlagNotCounted,
    FlagOfAnotherLoader,
    FlagTranslated,
    FlashAttentionOff,
    FoldersUnread,
    GpuOrder,
    GpuUnlisted,
    GpuUnread,
    GraphOverflow,
    GuidanceWithoutCache,
    HardwareUnread,
    LazyModeOff,
    LazyOverflow,
    LinkShortened,
    LoaderDropped,
    LoraCompute,
    MissingShard,
    MissingTensors,
    ModelFlagIgnored,
    NoGpu,
    NotADecoder,
    NotConverted,
    NotExpanded,
    NotSearched,
    Offline,
    OldVersion,
    OllamaLayer,
    OllamaOnly,
    OneSlot,
    PastTrainedContext,
    PredictedQuant,
    PresetIgnored,
    ProjectorPart,
    ProjectorType,
    QuantWouldFit,
    QuantizedOffload,
    RaiseGpuShare,
    RamMayRunOut,
    RamPaging,
    ReferenceSize,
    ReservedMemory,
    RowSplit,
    RpcMismatch,
    RuntimeRefuses,
    ScaledFromListing,
    SearchCutShort,
    SecretHidden,
    SeveralCommands,
    SeveralModels,
    ShapeMismatch,
    SilentSpill,
    StaleToken,
    StreamLayers,
    TensorSplit,
    TinyVideoVae,
    TokenDropped,
    TruncatedFile,
    UnboundedPromptCache,
    UnexplainedTensors,
    UnknownArchitecture,
    UnknownFlag,
    UnknownQuantization,
    UnknownSampler,
    UnknownTensorType,
    UnknownVariant,
    UnknownWindowPattern,
    UnmatchedOverride,
    UnmodelledRule,
    UnprintableName,
    VariableIgnored,
    WeightsInRam,
    WeightsOnDisk,
    WiredLimit,
}
