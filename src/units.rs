//! Sizes and counts, as people type them and as we show them.

use bytesize::ByteSize;

use crate::text::unwrapped;

pub const MIB: u64 = 1 << 20;
pub const GIB: u64 = 1 << 30;

/// No size exceeds this (4 PiB), so that sums of sizes cannot overflow.
pub const MAX_BYTES: u64 = 1 << 52;

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum UnitError {
    #[error("\"{0}\" is not a whole number; write it like 32768 or 32k")]
    NotACount(String),
    #[error("\"{0}\" is not a memory size; write a number and a unit, like 24GiB or 24576MiB")]
    NotASize(String),
    #[error("the comma in \"{0}\" could mean several things; write one number with a decimal point, like 24.5")]
    Comma(String),
}

/// Multiplies numbers that come from files and settings, stopping at [`MAX_BYTES`].
pub fn product<const N: usize>(factors: [u64; N]) -> u64 {
    factors.into_iter().fold(1, u64::saturating_mul).min(MAX_BYTES)
}

/// Adds sizes, stopping at [`MAX_BYTES`].
pub fn sum(sizes: impl IntoIterator<Item = u64>) -> u64 {
    sizes.into_iter().fold(0, u64::saturating_add).min(MAX_BYTES)
}

/// Reads `32768`, `32,768`, `32k` or `1.5M`. As is usual for contexts, `k` is 1024.
pub fn parse_count(text: &str) -> Result<u64, UnitError> {
    let error = || UnitError::NotACount(text.trim().to_owned());
    let lower = unwrapped(text).to_lowercase();
    let (digits, scale) = match (lower.strip_suffix('k'), lower.strip_suffix('m')) {
        (Some(digits), _) => (digits.trim_end(), 1024.0),
        (_, Some(digits)) => (digits.trim_end(), 1024.0 * 1024.0),
        // Spreadsheets and JSON writers turn 4096 into 4096.0.
        _ => (lower.strip_suffix(".0").unwrap_or(&lower), 1.0),
    };
    let groups: Vec<&str> = digits.split([',', '_', ' ']).collect();
    // "1,5k" and "32.000" mean different things in different countries.
    if has_stray_comma(digits) {
        return Err(UnitError::Comma(text.trim().to_owned()));
    }
    if groups[1..].iter().any(|group| group.len() != 3) || (scale == 1.0 && digits.contains('.')) {
        return Err(error());
    }
    let number = groups.concat().parse::<f64>().map_err(|_| error())? * scale;
    if !(0.0..=MAX_BYTES as f64).contains(&number) || (scale == 1.0 && number.fract() != 0.0) {
        return Err(error());
    }
    Ok(number.round() as u64)
}

/// Reads `24GiB`, `24 GB` or `24576m`. Memory is sold in binary units, so `GB` means GiB.
pub fn parse_size(text: &str) -> Result<u64, UnitError> {
    let error = || UnitError::NotASize(text.trim().to_owned());
    let lower = unwrapped(text).to_lowercase();
    if lower == "0" {
        return Ok(0);
    }
    let (number, unit) = lower.split_at(lower.find(char::is_alphabetic).ok_or_else(error)?);
    let unit = match unit.trim_end_matches('b').trim_end_matches('i') {
        "" => "b".to_owned(),
        prefix => format!("{prefix}ib"),
    };
    let size: ByteSize = format!("{} {unit}", number.trim().replace(',', "")).parse().map_err(|_| error())?;
    // Only the small units come in thousands, so "1,500 GB" may well be one and a half.
    if number.contains(',') && (has_stray_comma(number.trim()) || !["b", "kib", "mib"].contains(&unit.as_str())) {
        return Err(UnitError::Comma(text.trim().to_owned()));
    }
    Some(size.as_u64()).filter(|&bytes| bytes <= MAX_BYTES).ok_or_else(error)
}

/// Whether it is a number with a comma that does not set off thousands.
fn has_stray_comma(number: &str) -> bool {
    let is_number = number.starts_with(|c: char| c.is_ascii_digit()) && number.replace(',', "").parse::<f64>().is_ok();
    is_number && number.split('.').next().unwrap_or(number).split(',').skip(1).any(|group| group.len() != 3)
}

/// Reads `10`, `7.5` or `10 tokens/s`.
pub fn parse_speed(text: &str) -> Result<f64, String> {
    let lower = unwrapped(text).to_lowercase();
    let number = ["tokens/s", "tok/s", "t/s"].iter().find_map(|unit| lower.strip_suffix(unit)).unwrap_or(&lower);
    if has_stray_comma(number.trim()) {
        return Err(UnitError::Comma(text.trim().to_owned()).to_string());
    }
    let speed = number.trim().parse().ok().filter(|speed| (0.0..=1e6).contains(speed));
    speed.ok_or_else(|| format!("\"{}\" is not a speed; write tokens per second, like 10 or 7.5", text.trim()))
}

/// "17.3 GiB", "4.58 GiB" or "512 MiB": three significant digits.
pub fn format_size(bytes: u64) -> String {
    let in_its_unit = bytes >> (bytes.max(1).ilog(1024) * 10);
    let decimals = match in_its_unit {
        0..10 => 2,
        10..100 => 1,
        _ => 0,
    };
    format!("{:.decimals$}", ByteSize(bytes).display().iec())
}

/// "131,072".
pub fn format_count(count: u64) -> String {
    let digits = count.to_string();
    let groups: Vec<_> = digits.as_bytes().rchunks(3).rev().map(String::from_utf8_lossy).collect();
    groups.join(",")
}

/// "32k" where that is exact, otherwise "10,000".
pub fn format_tokens(count: u64) -> String {
    match count {
        0 => "0".to_owned(),
        _ if count.is_multiple_of(1 << 20) => format!("{}M", count >> 20),
        _ if count.is_multiple_of(1 << 10) => format!("{}k", count >> 10),
        _ => format_count(count),
    }
}

/// "4.2", "38" or "2,100": two significant digits, as a prediction deserves no more.
pub fn format_speed(tokens_per_second: f64) -> String {
    match format!("{tokens_per_second:.1e}").parse().unwrap_or(0.0) {
        rounded @ ..10.0 => format!("{rounded}"),
        rounded => format_count(rounded as u64),
    }
}

/// "8.03 B" or "135 M".
pub fn format_parameters(count: u64) -> String {
    match count as f64 {
        count if count >= 1e9 => format!("{:.2} B", count / 1e9),
        count if count >= 1e6 => format!("{:.0} M", count / 1e6),
        _ => format_count(count),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn counts_read_as_people_type_them() {
        for text in ["32768", "32k", " 32 K ", "32,768", "32_768", "32768.0", "\"32768\""] {
            assert_eq!(parse_count(text), Ok(32768), "{text}");
        }
        for text in ["", "k", "-1", "nan", "inf", "1,5k", "32.000", "1e99", "lots"] {
            assert!(parse_count(text).is_err(), "{text}");
        }
    }

    #[test]
    fn sizes_are_binary_and_need_a_unit() {
        for text in ["24GiB", "24 GB", "24g", "24576MiB", "24,576 MiB", "'24 gib'"] {
            assert_eq!(parse_size(text), Ok(24 * GIB), "{text}");
        }
        for text in ["24", "GB", "-1GB", "1,5 GB", "24 parsecs", "99999999 TB"] {
            assert!(parse_size(text).is_err(), "{text}");
        }
    }

    #[test]
    fn a_comma_that_may_be_a_decimal_mark_is_named() {
        let sizes = ["24,5 GB", "1,500GB", "8,12g"].map(|text| parse_size(text).map_err(|error| error.to_string()));
        let others = [parse_count("1,5k").map_err(|error| error.to_string()), parse_speed("7,5 t/s").map(|_| 0)];
        for outcome in sizes.into_iter().chain(others) {
            assert!(outcome.as_ref().is_err_and(|error| error.contains("comma")), "{outcome:?}");
        }
    }

    #[test]
    fn speeds_show_two_digits() {
        assert_eq!([0.0437, 4.24, 9.97, 38.4, 2149.0].map(format_speed), ["0.044", "4.2", "10", "38", "2,100"]);
    }

    #[test]
    fn sizes_show_three_digits() {
        let shown = [0, 512 * MIB, 4690 * MIB, 17715 * MIB].map(format_size);
        assert_eq!(shown, ["0 B", "512 MiB", "4.58 GiB", "17.3 GiB"]);
    }
}
