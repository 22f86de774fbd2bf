//! What a user's sensors have found, and what the prompt shows of it.
//!
//! [`Targets`] merges the findings of all sensors. [`Focus`] picks one actor among them, lists that
//! actor's offers, and remembers which of those the player has selected.

use std::collections::BTreeSet;

use crate::{ActionKey, ActorId, Offer, SensorId, Target};

/// The targets of each sensor, in the order in which the sensors first reported.
#[derive(Clone, Debug, Default)]
pub struct Targets {
    by_sensor: Vec<(SensorId, Vec<Target>)>,
    /// The targets of all sensors, each once.
    pub(crate) merged: Vec<Target>,
}

impl Targets {
    /// The targets of one sensor.
    pub fn of(&self, sensor: SensorId) -> &[Target] {
        self.by_sensor.iter().find(|(id, _)| *id == sensor).map_or(&[], |(_, targets)| targets)
    }

    /// Replaces the targets of one sensor. Returns whether that changed them.
    pub(crate) fn set(&mut self, sensor: SensorId, targets: &[Target]) -> bool {
        // This first comparison spares the usual tick the allocation below.
        if self.of(sensor) == targets {
            return false;
        }
        let targets = without_duplicates(targets);
        if self.of(sensor) == targets {
            return false;
        }
        match self.by_sensor.iter_mut().find(|(id, _)| *id == sensor) {
            Some((_, old)) => *old = targets,
            None => self.by_sensor.push((sensor, targets)),
        }
        self.merge();
        true
    }

    /// Forgets the targets for which `keep` returns false.
    pub(crate) fn retain(&mut self, keep: impl Fn(&Target) -> bool) {
        if self.merged.iter().all(&keep) {
            return;
        }
        for (_, targets) in &mut self.by_sensor {
            targets.retain(&keep);
        }
        self.merge();
    }

    fn merge(&mut self) {
        self.by_sensor.retain(|(_, targets)| !targets.is_empty());
        self.merged = without_duplicates(self.by_sensor.iter().flat_map(|(_, targets)| targets));
    }
}

fn without_duplicates<'a>(targets: impl IntoIterator<Item = &'a Target>) -> Vec<Target> {
    let mut seen = BTreeSet::new();
    targets.into_iter().copied().filter(|target| seen.insert(*target)).collect()
}

/// An offer's score, with `bonus` added if `applies`.
fn score_with(offer: &Offer, bonus: f32, applies: bool) -> f64 {
    offer.score + if applies { f64::from(bonus) } else { 0.0 }
}

/// The item with the highest rank. Unlike with `Iterator::max_by`, the first wins a tie.
pub(crate) fn first_best<T, R: PartialOrd>(
    items: impl IntoIterator<Item = T>,
    rank: impl Fn(&T) -> R,
) -> Option<T> {
    items.into_iter().reduce(|best, item| if rank(&item) > rank(&best) { item } else { best })
}

/// The offers of the focused actor, best first, and the one that is selected.
#[derive(Clone, Debug, Default)]
pub struct Focus {
    /// The offers, best first.
    pub offers: Vec<Offer>,
    /// The action that the player has selected. With none, the first offer counts as selected.
    chosen: Option<ActionKey>,
}

impl Focus {
    /// The focused actor.
    pub fn actor(&self) -> Option<ActorId> {
        self.offers.first().map(|offer| offer.target.actor)
    }

    /// The index of the selected offer.
    pub fn index(&self) -> Option<usize> {
        let chosen = self.offers.iter().position(|offer| Some(offer.action) == self.chosen);
        chosen.or((!self.offers.is_empty()).then_some(0))
    }

    /// The selected offer.
    pub fn selected(&self) -> Option<&Offer> {
        self.offers.get(self.index()?)
    }

    /// Focuses the actor that has the best of the `candidates`, and lists its offers.
    ///
    /// Whatever was best before gets `margin` added to its score, so that the focus does not
    /// flicker between two things that are about equally near.
    pub(crate) fn choose(&mut self, candidates: &mut Vec<Offer>, margin: f32, limit: usize) {
        // Keep only the offers of the best actor.
        let rank =
            |offer: &&Offer| score_with(offer, margin, Some(offer.target.actor) == self.actor());
        let best_actor = first_best(candidates.iter(), rank).map(|best| best.target.actor);
        candidates.retain(|offer| Some(offer.target.actor) == best_actor);

        // Sort them, best first. Equal ones keep their order. Those of one part are equally near, so
        // the margin goes to every offer of the part that led the list before.
        let leading_action = self.offers.first().map(|offer| offer.action);
        let leader = candidates.iter().find(|offer| Some(offer.action) == leading_action);
        let leading_part = leader.map(|leader| leader.part);
        let rank = |offer: &Offer| score_with(offer, margin, Some(offer.part) == leading_part);
        candidates.sort_by(|a, b| rank(b).total_cmp(&rank(a)));
        self.list(candidates, limit);
    }

    /// Lists each action once, up to `limit`. A tap is shown with its hold, and not again by
    /// itself.
    fn list(&mut self, candidates: &[Offer], limit: usize) {
        self.offers.clear();
        for offer in candidates {
            let is_tap =
                candidates.iter().any(|hold| hold.refusal.is_none() && hold.has_as_tap(offer));
            if !is_tap && self.offers.len() < limit && !self.lists(offer.action) {
                self.offers.push(offer.clone());
            }
        }
        if self.chosen.is_some_and(|chosen| !self.lists(chosen)) {
            self.chosen = None;
        }
    }

    fn lists(&self, action: ActionKey) -> bool {
        self.offers.iter().any(|offer| offer.action == action)
    }

    /// Selects the offer of the user's run, whatever the sensors find.
    pub(crate) fn lock_to(&mut self, offer: Offer) {
        self.chosen = Some(offer.action);
        match self.offers.iter_mut().find(|listed| listed.action == offer.action) {
            Some(listed) => *listed = offer,
            None => self.offers = vec![offer],
        }
    }

    /// Moves the selection, wrapping round at the ends of the list.
    pub(crate) fn cycle(&mut self, steps: i64) {
        if let Some(index) = self.index() {
            let count = self.offers.len() as i64;
            let next = (index as i64 + steps % count).rem_euclid(count);
            self.chosen = Some(self.offers[next as usize].action);
        }
    }

    /// Selects an offer by its action's id. Returns whether there is such an offer.
    pub(crate) fn select(&mut self, action_id: &str) -> bool {
        let Some(offer) = self.offers.iter().find(|offer| offer.action_id == action_id) else {
            return false;
        };
        self.chosen = Some(offer.action);
        true
    }
}
