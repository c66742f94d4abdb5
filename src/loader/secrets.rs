//! Keeps keys and tokens out of what is shared.

use super::Settings;

const HIDDEN: &str = "HIDDEN";
/// By their endings, so that the flags of other builds are covered too.
const SECRET_ENDINGS: [&str; 8] =
    ["-auth", "-key", "-keys", "-token", "-password", "-secret", "-code", "-servers-json"];

impl Settings {
    #[must_use]
    pub fn without_secrets(&self) -> Self {
        let mut shared = self.clone();
        for (index, pair) in self.passed_through.windows(2).enumerate() {
            let flag = pair[0].as_str();
            if flag == "--api-key" && !self.loader().is_webui() {
                // A placeholder would be a key that everybody knows. Without this file, the server does not start.
                shared.passed_through[index..index + 2]
                    .clone_from_slice(&["--api-key-file".into(), "api-key.txt".into()]);
            } else if flag.starts_with("--") && SECRET_ENDINGS.iter().any(|end| flag.ends_with(end)) {
                HIDDEN.clone_into(&mut shared.passed_through[index + 1]);
            }
        }
        shared
    }
}
