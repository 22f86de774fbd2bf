//! The stored form of a state.

use ns_interaction::{ActionState, SavedActor, SavedLevel, SavedStateError};

fn actor() -> SavedActor {
    let state = ActionState { used: 2, cooldown_left: 1.5, ..Default::default() };
    let actions = vec![("use".into(), state)];
    let properties = vec![("open".into(), vec![1])];
    SavedActor { is_enabled: true, actions, properties }
}

#[test]
fn every_cut_and_every_flipped_bit_is_noticed() {
    let bytes = actor().to_bytes();
    assert_eq!(SavedActor::from_bytes(&bytes), Ok(actor()));
    for at in 0..bytes.len() {
        assert!(SavedActor::from_bytes(&bytes[..at]).is_err());
        for bit in 0..8 {
            let mut damaged = bytes.clone();
            damaged[at] ^= 1 << bit;
            assert!(SavedActor::from_bytes(&damaged).is_err());
        }
    }
}

#[test]
fn another_version_another_kind_and_invalid_numbers_are_refused() {
    let mut bytes = actor().to_bytes();
    assert_eq!(SavedLevel::from_bytes(&bytes), Err(SavedStateError::Damaged("a level")));
    bytes[0] = 2;
    assert_eq!(SavedActor::from_bytes(&bytes), Err(SavedStateError::Version(2)));
    let mut invalid = actor();
    invalid.actions[0].1.cooldown_left = f64::NAN;
    assert!(SavedActor::from_bytes(&invalid.to_bytes()).is_err());
}

#[test]
fn names_that_the_engine_made_up_are_numbered_in_the_order_of_their_making() {
    let names = ["@Area3D@100", "Gem", "@Area3D@99", "@Node3D@7", "@Area3D@99", "@odd"];
    let stable = ns_interaction::stable_names(names);
    let expected = ["@Area3D#2", "Gem", "@Area3D#1", "@Node3D#1", "@Area3D#1", "@odd"];
    assert_eq!(names.map(|name| stable[name].as_str()), expected);
}
