extends "../stage.gd"
## Attaches the example to a vehicle that has seats.


func make_base(_kind: String) -> Node:
	return make_node("Van")


func check_result(subject: Object):
	test.check(subject.get_node("DriverSeat").inside_view)
