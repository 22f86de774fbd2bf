extends "../stage.gd"


func make_node(title: String) -> Node:
	var node := super(title)
	if title == "PoliceCar":
		node.position.x = 50.0
	return node


func check_result(subject: Object):
	var arrivals := test.record(subject.get_node("Car/NsVehicleAI").arrived)
	await test.seconds(15.0)
	test.check_eq(arrivals.size(), 1, "the taxi arrives")
	test.check(subject.get_node("PoliceCar").position.x < 45.0, "the police car gives chase")
