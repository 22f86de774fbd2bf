//! Tests of [`History`], which stores values by tick.

use ns_core::History;

fn history_of(entries: &[(u64, char)], max_count: usize) -> History<char> {
    let mut history = History::default();
    for (tick, value) in entries {
        history.push(*tick, *value, max_count);
    }
    history
}

fn values_back_from(history: &History<char>, tick: u64) -> String {
    history.back_from(tick).map(|(_, value)| value).collect()
}

#[test]
fn a_tick_may_have_several_values_and_the_oldest_make_room() {
    let history = history_of(&[(1, 'a'), (2, 'b'), (2, 'c'), (5, 'd')], 3);
    assert_eq!(values_back_from(&history, 4), "cb");
    assert_eq!(values_back_from(&history, 1), "");
    assert_eq!([1, 2, 5].map(|tick| history.first_after(tick)), [Some(&'b'), Some(&'d'), None]);
}

#[test]
fn setting_time_back_forgets_the_later_ticks() {
    let history = history_of(&[(1, 'a'), (7, 'b'), (8, 'c'), (2, 'd')], 3);
    assert_eq!(values_back_from(&history, u64::MAX), "da");
}

#[test]
fn inserting_keeps_the_value_from_before_the_oldest_kept_tick() {
    let mut history = History::default();
    for (tick, value) in [(10, 'b'), (0, 'a'), (30, 'd'), (20, 'c')] {
        history.insert(tick, value, 15);
    }
    assert_eq!(values_back_from(&history, 30), "dcb");
}
