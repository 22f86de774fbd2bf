extends "../stage.gd"
## The crate is picked up, and then thrown.


func make_node(title: String) -> Node:
	var node := super(title)
	if title == "Crate":
		# The stage moves each node 4 m farther along x. This puts the crate in front of the player.
		node.position += Vector3(-4, 0, -1.5)
	return node


func check_result(subject: Object):
	test.check_eq(subject.carrier.carried, subject.get_node("Crate"))
	var throws := test.record(subject.carrier.thrown)
	await test.seconds(2.0)
	test.check_eq(throws.size(), 1)
