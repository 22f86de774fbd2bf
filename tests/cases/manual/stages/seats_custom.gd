extends "usable_object.gd"
## The bed knows its sleeper, and the rider gets on and off.


## The bed is low enough to step on to, because an exit must have a walk back to the seat.
func make_base(kind: String) -> Node:
	if kind == "StaticBody3D":
		return Level.box(Vector3(1, 0.3, 1), Vector3(0, 0.15, -1.5))
	return super(kind)


func make_node(title: String) -> Node:
	if title not in ["Feet", "BesideBed"]:
		return super(title)
	var marker := Marker3D.new()
	marker.position = Vector3.UP * 0.15 if title == "Feet" else Vector3(1.5, -0.15, 0)
	return marker


func check_result(subject: Object):
	if "rider" in subject:
		test.check_eq(subject.rider.get_seat(), null)
		subject.mount()
		test.check_eq(subject.rider.get_seat(), subject.saddle)
		return
	var user := await add_user()
	user.interact(subject)
	test.check_eq(subject.sleeper, user.get_parent())
	subject.wake_sleeper()
	test.check_eq(subject.sleeper, null)
	test.check_near(user.get_parent().position, subject.get_node("BesideBed").global_position, 0.05)
