//! Reading the variables, inputs and input ranges that a processor's script declares.
//!
//! Each comes from an optional method of the script. A faulty answer is logged, and declares nothing.

use godot::prelude::*;
use ns_core::Variables;
use ns_kcc::{Declarations, InputRange, InputRangeError};

use super::host::KccHost;
use crate::support::report::{describe, describe_value};
use crate::support::variables;

const INPUT_RANGES: &str = "_get_input_ranges";
const PUBLIC_NAMES: &str = "_get_public_state_names";

impl KccHost<'_> {
    pub fn read_declarations(&self, processor: &Gd<Object>) -> Declarations {
        let read_defaults = |method| {
            let call = |name: &StringName| self.call_script(processor, name, &[]);
            let declared = variables::declared_by(processor, method, call);
            declared
                .map_err(|message| self.kcc.report_error(&message, &message))
                .unwrap_or_default()
        };
        let inputs = read_defaults("_get_input_defaults");
        Declarations {
            state: read_defaults(variables::STATE_DEFAULTS),
            input_ranges: self.read_input_ranges(processor, &inputs),
            public_names: self.read_public_names(processor),
            inputs,
        }
    }

    fn read_public_names(&self, processor: &Gd<Object>) -> Vec<String> {
        let Some(answer) = self.call_if_defined(processor, PUBLIC_NAMES) else { return Vec::new() };
        let Ok(names) = answer.try_to_relaxed::<PackedStringArray>() else {
            let answer = describe_value(&answer);
            let fault = format!("returned {answer}: it must return a PackedStringArray");
            self.report_method(processor, &PUBLIC_NAMES.into(), &fault);
            return Vec::new();
        };
        names.as_slice().iter().map(GString::to_string).collect()
    }

    /// The ranges that suit the processor's `inputs`. Each of the others gets an error of its own.
    fn read_input_ranges(
        &self,
        processor: &Gd<Object>,
        inputs: &Variables,
    ) -> Vec<(String, InputRange)> {
        let Some(answer) = self.call_if_defined(processor, INPUT_RANGES) else { return Vec::new() };
        let report = |fault: String| {
            let message = format!("{INPUT_RANGES} of {} {fault}", describe(processor));
            self.kcc.report_error(&message, &message);
        };
        let Ok(dictionary) = answer.try_to::<AnyDictionary>() else {
            report(format!("returned {}: it must return a Dictionary", describe_value(&answer)));
            return Vec::new();
        };
        let mut ranges = Vec::new();
        for (name, value) in dictionary.iter_shared() {
            let name = name.to_string();
            let range = variables::to_input_range(&value).ok_or(InputRangeError::WrongKind);
            match range.and_then(|range| range.checked(inputs.find(&name))) {
                Ok(range) => ranges.push((name, range)),
                Err(error) => report(format!("cannot give \"{name}\" the range {value}: {error}")),
            }
        }
        ranges
    }

    fn call_if_defined(&self, processor: &Gd<Object>, method: &str) -> Option<Variant> {
        let method = StringName::from(method);
        if processor.has_method(&method) { self.call_script(processor, &method, &[]) } else { None }
    }
}
