//! Reads the ranges that a scripted processor declares for its inputs.

use godot::prelude::*;
use ns_core::Variables;
use ns_kcc::{InputRange, InputRangeError};

use super::host::KccHost;
use crate::support::report;
use crate::support::report::describe_value;

const METHOD: &str = "_get_input_ranges";

impl KccHost<'_> {
    /// The ranges that suit the processor's `inputs`. Each of the others is reported.
    pub(super) fn input_ranges(
        &self,
        processor: &Gd<Object>,
        inputs: &Variables,
    ) -> Vec<(String, InputRange)> {
        let method = StringName::from(METHOD);
        let returned =
            processor.has_method(&method).then(|| self.call_script(processor, &method, &[]));
        let Some(returned) = returned.flatten() else { return Vec::new() };
        let complain = |fault: String| {
            let message = format!("{METHOD} of {} {fault}", report::describe(processor));
            self.simulation.report(&message, &message);
        };
        let Ok(declared) = returned.try_to::<AnyDictionary>() else {
            complain(format!(
                "returned {}: it must return a Dictionary",
                describe_value(&returned)
            ));
            return Vec::new();
        };
        let mut ranges = Vec::new();
        for (name, value) in declared.iter_shared() {
            let name = name.to_string();
            let range = range_from(&value).ok_or(InputRangeError::WrongKind);
            match range.and_then(|range| range.checked(inputs.find(&name))) {
                Ok(range) => ranges.push((name, range)),
                Err(error) => {
                    complain(format!("cannot give \"{name}\" the range {value}: {error}"))
                }
            }
        }
        ranges
    }
}

fn range_from(value: &Variant) -> Option<InputRange> {
    if let Some(length) = number_from(value) {
        return Some(InputRange::MaxLength(length as f32));
    }
    let ends = value.try_to::<AnyArray>().ok().filter(|ends| ends.len() == 2)?;
    Some(InputRange::Between(number_from(&ends.at(0))?, number_from(&ends.at(1))?))
}

fn number_from(value: &Variant) -> Option<f64> {
    value.try_to::<f64>().or_else(|_| value.try_to::<i64>().map(|whole| whole as f64)).ok()
}
