//! Variables that a script declares, kept as plain data so that they are saved and replayed.

use glam::{Quat, Vec2, Vec3};
use serde::{Deserialize, Serialize};

/// The value of one variable. Saved states name each variant by its position.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[allow(missing_docs, reason = "each variant is the GDScript type of its name")]
pub enum Variable {
    Bool(bool),
    Int(i64),
    Float(f64),
    Vector2(Vec2),
    Vector3(Vec3),
    Quaternion(Quat),
    String(String),
}

impl Variable {
    /// The GDScript type's name.
    pub fn type_name(&self) -> &'static str {
        match self {
            Self::Bool(_) => "bool",
            Self::Int(_) => "int",
            Self::Float(_) => "float",
            Self::Vector2(_) => "Vector2",
            Self::Vector3(_) => "Vector3",
            Self::Quaternion(_) => "Quaternion",
            Self::String(_) => "String",
        }
    }

    /// Whether the value is free of NaN and infinity.
    pub fn is_finite(&self) -> bool {
        match self {
            Self::Bool(_) | Self::Int(_) | Self::String(_) => true,
            Self::Float(number) => number.is_finite(),
            Self::Vector2(vector) => vector.is_finite(),
            Self::Vector3(vector) => vector.is_finite(),
            Self::Quaternion(rotation) => rotation.is_finite(),
        }
    }

    /// How far apart two floats or two vectors are. Other values give 1 if they differ, and 0 if not.
    pub fn distance(&self, other: &Self) -> f32 {
        match (self, other) {
            (Self::Float(a), Self::Float(b)) => (a - b).abs() as f32,
            (Self::Vector2(a), Self::Vector2(b)) => a.distance(*b),
            (Self::Vector3(a), Self::Vector3(b)) => a.distance(*b),
            (a, b) => f32::from(a != b),
        }
    }
}

/// Why a variable could not be read or written.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[allow(missing_docs, reason = "the messages say it")]
pub enum VariableError {
    #[error("\"{name}\" is not declared; the declared names are [{declared}]")]
    Undeclared { name: String, declared: String },
    #[error("\"{name}\" is declared as {declared} and cannot hold a value of type {given}")]
    WrongType { name: String, declared: &'static str, given: &'static str },
    #[error("\"{name}\" cannot be {value}: it must be finite")]
    NotFinite { name: String, value: String },
}

/// Named variables, in the order of their declaration. Each keeps the type of its default.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Variables(Vec<(String, Variable)>);

impl Variables {
    /// Adds a variable, unless one of that name exists.
    pub fn declare(&mut self, name: &str, default: Variable) {
        if self.find(name).is_none() {
            self.0.push((name.to_owned(), default));
        }
    }

    /// The value, if the name is declared.
    pub fn find(&self, name: &str) -> Option<&Variable> {
        self.iter().find(|(declared, _)| *declared == name).map(|(_, value)| value)
    }

    /// The value, or an error that lists the declared names.
    pub fn get(&self, name: &str) -> Result<&Variable, VariableError> {
        self.find(name).ok_or_else(|| self.undeclared(name))
    }

    /// Writes a declared variable. An int may stand for a float, as in GDScript.
    pub fn set(&mut self, name: &str, value: Variable) -> Result<(), VariableError> {
        let Some((_, stored)) = self.0.iter_mut().find(|(declared, _)| declared == name) else {
            return Err(self.undeclared(name));
        };
        let value = match (&*stored, value) {
            (Variable::Float(_), Variable::Int(number)) => Variable::Float(number as f64),
            (_, value) => value,
        };
        let declared = stored.type_name();
        let given = value.type_name();
        if declared != given {
            return Err(VariableError::WrongType { name: name.to_owned(), declared, given });
        }
        if !value.is_finite() {
            return Err(VariableError::NotFinite {
                name: name.to_owned(),
                value: format!("{value:?}"),
            });
        }
        *stored = value;
        Ok(())
    }

    /// Takes the values of `source`, which may come from another version of the script. A value is
    /// left out if its name is not declared here, or is declared with another type.
    pub fn copy_values_from(&mut self, source: &Self) {
        for (name, value) in source.iter() {
            self.set(name, value.clone()).ok();
        }
    }

    /// The name of the first variable whose value in `other` is more than `tolerance` away, and
    /// that distance. A variable that `other` does not declare is skipped.
    pub fn first_difference(&self, other: &Self, tolerance: f32) -> Option<(&str, f32)> {
        self.iter().find_map(|(name, value)| {
            let distance = value.distance(other.find(name)?);
            (distance > tolerance || distance.is_nan()).then_some((name, distance))
        })
    }

    /// Every name with its value.
    pub fn iter(&self) -> impl Iterator<Item = (&str, &Variable)> {
        self.0.iter().map(|(name, value)| (name.as_str(), value))
    }

    /// Whether every value is free of NaN and infinity.
    pub fn is_finite(&self) -> bool {
        self.iter().all(|(_, value)| value.is_finite())
    }

    fn undeclared(&self, name: &str) -> VariableError {
        let declared = self.iter().map(|(name, _)| name).collect::<Vec<_>>().join(", ");
        VariableError::Undeclared { name: name.to_owned(), declared }
    }
}
