extends "../online_stage.gd"


func make_node(title: String) -> Node:
	if title == "Pit":
		return Level.area(Vector3.ONE * 2.0)
	return Marker3D.new() if title == "Start" else super(title)


func is_called_by_test(_subject: Object, _method: String) -> bool:
	return false


func check_online(subject: Object):
	var copies := add_characters("Player", subject.pit.global_position, CLIENT_ID)
	await test.seconds(2.0)
	for copy in copies:
		test.check_near(copy.global_position, subject.start.global_position, 0.1)
