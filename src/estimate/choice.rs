//! Which loaders can open a model.

use super::Refusal;
use crate::loader::{Engine, Loader, Settings};
use crate::model::checkpoint::Method;
use crate::model::{Model, ModelKind};

pub fn default_loader(model: &Model) -> &'static Loader {
    Loader::for_method(model.method())
}

/// Why `loader` cannot open the model, and which can.
pub fn objection(loader: &Loader, model: &Model, settings: &Settings) -> Option<Refusal> {
    let (name, method) = (&loader.name, model.method());
    if let ModelKind::ImagePart(slot) = model.kind {
        let remedy = "Open the image model that it belongs to, and add this file to it.";
        return Some(Refusal::new(format!("{} is {}. {remedy}", model.file_name(), slot.description())));
    }
    let checkpoint = model.checkpoint.as_ref();
    // Early GPTQ models have a plain config, and weights in a pickle that is not read.
    let may_be_gptq =
        loader.setting("wbits").is_some() && method == Method::Plain && checkpoint.is_some_and(|it| it.is_outlined);
    let bits = checkpoint.and_then(|it| it.scheme.as_ref()?.bits);
    let reason = match loader.engine {
        _ if may_be_gptq && settings.kept_value("wbits").is_some() => return None,
        _ if !loader.opens.contains(&method) => {
            let opened: Vec<_> = loader.opens.iter().map(|&method| description(method)).collect();
            let hint = if may_be_gptq { " If it is an early GPTQ model, give its bits with --wbits." } else { "" };
            let this = match method {
                Method::Other => model.quantization(),
                Method::Image => model.kind.description().to_owned(),
                _ => description(method).to_owned(),
            };
            let opened = if opened.len() > 3 { "Hugging Face".to_owned() } else { opened.join(" or ") };
            format!("{name} opens {opened} models, and this one is {this}.{hint}")
        }
        Engine::ExLlamaV2 if method == Method::Gptq && bits != Some(4.0) => {
            format!("{name} opens GPTQ only at 4 bits.")
        }
        Engine::ExLlamaV2 if model.network()?.has_recurrent_layers() => format!("{name} has no recurrent layers."),
        Engine::GptqForLlama if !["llama", "mistral", "opt", "gptj"].contains(&model.architecture()) => {
            format!("{name} opens only LLaMA, OPT and GPT-J models.")
        }
        _ => return None,
    };
    Some(Refusal { loader: Some(default_loader(model)).filter(|other| *other != loader), ..Refusal::new(reason) })
}

fn description(method: Method) -> &'static str {
    match method {
        Method::Gguf => "GGUF",
        Method::Plain => "unquantised safetensors",
        Method::Bnb => "bitsandbytes",
        Method::Gptq => "GPTQ",
        Method::Awq => "AWQ",
        Method::Hqq => "HQQ",
        Method::Torchao => "torchao",
        Method::Quip => "QuIP#",
        Method::Exl2 => "EXL2",
        Method::Exl3 => "EXL3",
        Method::Image => "image or video",
        Method::Other => "otherwise quantised",
    }
}
