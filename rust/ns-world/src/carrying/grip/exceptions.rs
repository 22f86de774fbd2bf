//! The collision exceptions that let a carried body pass through characters.

use ns_collision::{BodyId, BodyKind, ConvexBody, Query};
use ns_vehicle::BodyState;

use super::{CarriedNode, Grip};

/// A thrown body passes through its thrower for this long, in seconds. So it can be thrown backwards.
const THROW_CLEARING_TIME: f32 = 0.6;
/// A carried body passes through the characters within this distance, in metres.
const EXCEPTION_RANGE: f32 = 1.0;

impl<B: CarriedNode> Drop for Grip<B> {
    fn drop(&mut self) {
        for other in self.excepted.take() {
            self.node.body().engine.set_collision_exception(other, false);
        }
    }
}

impl<B: CarriedNode> Grip<B> {
    /// Call when `thrower` has thrown the body.
    pub(in crate::carrying) fn note_throw(&self, thrower: BodyId) {
        self.thrower.set(Some((thrower, THROW_CLEARING_TIME)));
    }

    /// Lets the body pass through the characters near it. Once it `is_held` no longer, that lasts only for those
    /// that it is still inside, and for a moment for its thrower. Returns whether it passes through any.
    ///
    /// A client's copy is frozen, so the engine would let it push a van aside. While it is held, the engine is
    /// therefore told to ignore heavy bodies too. The grip's own slide still keeps it out of them.
    pub(in crate::carrying) fn update_exceptions(&self, is_held: bool, delta: f32) -> bool {
        let engine = &self.node.body().engine;
        let Some(BodyState { position, rotation, .. }) = engine.state() else { return false };
        let pieces = self.pieces.borrow();
        let shape = ConvexBody { pieces: &pieces, position, rotation };
        let range = if is_held { EXCEPTION_RANGE } else { 0.0 };
        let nearby = &mut *self.nearby.borrow_mut();
        self.space.gather(&Query::within(shape.bounds()).grown(range), nearby);
        let spares_heavy_bodies = is_held && engine.is_frozen();
        let others = shape.contacts(nearby, range).into_iter().map(|contact| contact.other);
        let passed = others.filter(|other| match other.kind {
            BodyKind::Character => true,
            BodyKind::Rigid => {
                spares_heavy_bodies && other.id != self.id && !self.is_light(other.id)
            }
            _ => false,
        });
        let mut near: Vec<_> = passed.map(|it| it.id).collect();
        self.thrower.update(|it| it.map(|(id, time)| (id, time - delta)).filter(|it| it.1 > 0.0));
        near.extend(self.thrower.get().map(|(id, _)| id));

        let mut excepted = self.excepted.borrow_mut();
        for far in excepted.extract_if(.., |other| !near.contains(other)) {
            engine.set_collision_exception(far, false);
        }
        for other in near {
            if is_held && !excepted.contains(&other) && !self.space.are_excepted([self.id, other]) {
                engine.set_collision_exception(other, true);
                excepted.push(other);
            }
        }
        !excepted.is_empty()
    }
}
