//! Script state: reads the variables that a script declares, and converts them to and from `Variant`.

use godot::prelude::*;
use ns_core::{Variable, VariableError, Variables};
use ns_kcc::InputRange;

use super::convert::{ToCore, ToEngine};
use super::report;

/// The method in which a script declares the variables that are saved and replayed.
pub const STATE_DEFAULTS: &str = "_get_state_defaults";

/// Why a script's value cannot be kept as state.
#[derive(Debug, thiserror::Error)]
pub enum ScriptValueError {
    #[error(
        "\"{name}\" cannot hold a value of type {given}: it must be a bool, int, float, Vector2, \
         Vector3, Quaternion or String"
    )]
    Unsupported { name: String, given: GString },
    #[error("it returned {0}, and must return a Dictionary")]
    NotADictionary(String),
    #[error(transparent)]
    Refused(#[from] VariableError),
}

/// The value of the variable `name` as plain data.
pub fn from_variant(name: &str, value: &Variant) -> Result<Variable, ScriptValueError> {
    Ok(match value.get_type() {
        VariantType::BOOL => Variable::Bool(value.to()),
        VariantType::INT => Variable::Int(value.to()),
        VariantType::FLOAT => Variable::Float(value.to()),
        VariantType::VECTOR2 => Variable::Vector2(value.to::<Vector2>().to_core()),
        VariantType::VECTOR3 => Variable::Vector3(value.to::<Vector3>().to_core()),
        VariantType::QUATERNION => Variable::Quaternion(value.to::<Quaternion>().to_core()),
        VariantType::STRING | VariantType::STRING_NAME => Variable::String(value.to_string()),
        other => {
            let given = godot::global::type_string(other.ord().into());
            return Err(ScriptValueError::Unsupported { name: name.to_owned(), given });
        }
    })
}

/// The value of a variable as a script sees it.
pub fn to_variant(value: &Variable) -> Variant {
    match value {
        Variable::Bool(flag) => flag.to_variant(),
        Variable::Int(number) => number.to_variant(),
        Variable::Float(number) => number.to_variant(),
        Variable::Vector2(vector) => vector.to_engine().to_variant(),
        Variable::Vector3(vector) => vector.to_engine().to_variant(),
        Variable::Quaternion(rotation) => rotation.to_engine().to_variant(),
        Variable::String(text) => text.to_variant(),
    }
}

/// The variables that the script of `object` declares in `method`, such as [`STATE_DEFAULTS`].
///
/// The method returns a dictionary of names and defaults. `call` runs it, and gives `None` if it has
/// reported a failure itself. An error is a whole message for the game's author.
pub fn declared_by(
    object: &Gd<Object>,
    method: &str,
    call: impl FnOnce(&StringName) -> Option<Variant>,
) -> Result<Variables, String> {
    let name = StringName::from(method);
    let returned = if object.has_method(&name) { call(&name) } else { None };
    let Some(defaults) = returned else { return Ok(Variables::default()) };
    from_defaults(&defaults).map_err(|error| {
        format!("{method} of {} declares nothing: {error}", report::describe(object))
    })
}

fn from_defaults(defaults: &Variant) -> Result<Variables, ScriptValueError> {
    let Ok(defaults) = defaults.try_to::<AnyDictionary>() else {
        return Err(ScriptValueError::NotADictionary(report::describe_value(defaults)));
    };
    let mut variables = Variables::default();
    for (name, default) in defaults.iter_shared() {
        let name = name.to_string();
        let default = from_variant(&name, &default)?;
        variables.declare(&name, default.clone());
        // A default passes the same checks as any later value.
        variables.set(&name, default)?;
    }
    Ok(variables)
}

/// The range of an input, as a script writes it.
///
/// One number is a vector's greatest length. An array of two is a number's least and greatest value.
pub fn to_input_range(value: &Variant) -> Option<InputRange> {
    if let Some(length) = to_number(value) {
        return Some(InputRange::MaxLength(length as f32));
    }
    let ends = value.try_to::<AnyArray>().ok().filter(|ends| ends.len() == 2)?;
    Some(InputRange::Between(to_number(&ends.at(0))?, to_number(&ends.at(1))?))
}

fn to_number(value: &Variant) -> Option<f64> {
    value.try_to::<f64>().or_else(|_| value.try_to::<i64>().map(|whole| whole as f64)).ok()
}
