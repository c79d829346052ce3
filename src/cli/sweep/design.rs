//! Which runs a sweep makes, and in which order.

use std::ops::Range;

use crate::check::{param_named, value_for};
use crate::cli::assignments::{must_differ, names};
use crate::cli::console::usage;
use crate::cli::job::Job;
use crate::diagnostic::{Result, quoted};
use crate::program::{ParamId, Value};

const MOST_VALUES: i128 = 1_000_000;

struct Varied {
    name: String,
    param: ParamId,
    values: Vec<Value>,
}

/// Every combination is run with one seed before any is run with the next.
pub(super) struct Design {
    varied: Vec<Varied>,
    pub combinations: u64,
    runs: u64,
    first_seed: u64,
}

impl Design {
    pub fn new(
        job: &Job,
        set: &[(String, String)],
        vary: &[(String, String)],
        runs: u64,
    ) -> Result<Design> {
        must_differ(names("--set", set).chain(names("--vary", vary)))?;
        let mut varied: Vec<Varied> = Vec::new();
        for (name, text) in vary {
            let param = param_named(job.rules.program(), name)?;
            let mut values = Vec::new();
            for item in text.split(',').map(str::trim) {
                for text in spelt_out(item)? {
                    values.push(value_for(job.rules.program(), param, &text)?);
                }
            }
            varied.push(Varied { name: name.clone(), param, values });
        }
        let first_seed = job.options.given_seed();
        let all = varied.iter().try_fold(runs, |all, one| all.checked_mul(one.values.len() as u64));
        match all.zip(first_seed.checked_add(runs - 1)) {
            Some((all, _)) => Ok(Design { varied, combinations: all / runs, runs, first_seed }),
            None => Err(usage("the runs or their seeds go past 2^64", "ask for fewer runs")),
        }
    }

    pub fn len(&self) -> u64 {
        self.combinations * self.runs
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.varied.iter().map(|varied| varied.name.as_str())
    }

    pub fn seed(&self, index: u64) -> u64 {
        self.first_seed + index / self.combinations
    }

    /// The last param changes fastest.
    pub fn settings(&self, index: u64) -> impl Iterator<Item = (ParamId, &Value)> {
        let mut period = self.combinations;
        self.varied.iter().map(move |Varied { param, values, .. }| {
            period /= values.len() as u64;
            (*param, &values[(index / period % values.len() as u64) as usize])
        })
    }
}

/// The values of `from..to:step`, counted in decimals so that 0.1 three times is 0.3.
fn spelt_out(item: &str) -> Result<Vec<String>> {
    let Some((from, rest)) = item.split_once("..") else { return Ok(vec![item.into()]) };
    let wrong = |why: &str| {
        usage(
            format!("{} {why}", quoted(item)),
            "write a span as `from..to:step`, like `0..1:0.25`",
        )
    };
    let (to, step) = rest.split_once(':').unwrap_or((rest, "1"));
    let [Some(from), Some(to), Some(step)] = [from, to, step].map(decimal) else {
        return Err(wrong("is not a span of numbers"));
    };
    let places = from.1.max(to.1).max(step.1);
    if places > 0 && !rest.contains(':') {
        return Err(wrong("has fractions, so it needs a step"));
    }
    let [from, to, step] = [from, to, step].map(|(digits, own)| digits * 10_i128.pow(places - own));
    if step == 0 || (to - from).signum() == -step.signum() {
        return Err(wrong("never gets to its end with this step"));
    }
    if (to - from) / step >= MOST_VALUES {
        return Err(wrong("has more than a million values"));
    }
    let text =
        |digits: i128| if places == 0 { digits.to_string() } else { format!("{digits}e-{places}") };
    Ok((0..=(to - from) / step).map(|nth| text(from + nth * step)).collect())
}

/// A number's digits, and how many of them follow the point.
fn decimal(text: &str) -> Option<(i128, u32)> {
    let mut text = text.trim().replace('_', "");
    if text.contains(['e', 'E']) {
        text = text.parse::<f64>().ok()?.to_string();
    }
    let (whole, fraction) = text.split_once('.').unwrap_or((&text, ""));
    let digits: i64 = format!("{whole}{fraction}").parse().ok()?;
    (fraction.len() <= 18).then_some((digits.into(), fraction.len() as u32))
}

#[derive(Clone, Copy)]
pub(super) struct Shard {
    nth: u64,
    count: u64,
}

impl Shard {
    pub fn parse(text: &str) -> std::result::Result<Shard, &'static str> {
        let parts = text.split_once('/');
        match parts.and_then(|(nth, count)| nth.parse().ok().zip(count.parse().ok())) {
            Some((nth, count)) if (1..=count).contains(&nth) => Ok(Shard { nth, count }),
            _ => Err("write I/N with I from 1 to N, such as 3/8"),
        }
    }

    /// Its runs follow each other, so the slices in order are the whole in order.
    pub fn of(self, runs: u64) -> Range<u64> {
        let edge = |nth: u64| (u128::from(runs) * u128::from(nth) / u128::from(self.count)) as u64;
        edge(self.nth - 1)..edge(self.nth)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn numbers(span: &str) -> Vec<f64> {
        spelt_out(span).unwrap().iter().map(|text| text.parse().unwrap()).collect()
    }

    #[test]
    fn spans_count_in_decimals_and_include_their_end() {
        assert_eq!(numbers("0.1..0.5:0.1"), [0.1, 0.2, 0.3, 0.4, 0.5]);
        assert_eq!(numbers("-1..1"), [-1.0, 0.0, 1.0]);
        assert_eq!(numbers("1e-3..0:-4e-4"), [0.001, 0.0006, 0.0002]);
        for wrong in ["1..0", "0..1:0", "0.1..0.5", "a..z", "0..1:1e-9", "0..1e99", "1.."] {
            assert!(spelt_out(wrong).is_err(), "{wrong}");
        }
    }
}
