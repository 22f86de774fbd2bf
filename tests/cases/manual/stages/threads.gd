extends "../stage.gd"

const SETTING := "ns_gameplay/simulation/max_threads"

var _max_threads: int = ProjectSettings.get_setting(SETTING)


func make_base(kind: String) -> Node:
	var node := super(kind)
	if node is KCC:
		node.process_thread_group = Node.PROCESS_THREAD_GROUP_SUB_THREAD
	return node


func check_result(subject: Object):
	if subject is KCC:
		await test.seconds(10.0)
		test.check_near(subject.position, subject.goal, 0.5)
	else:
		test.check_eq(ProjectSettings.get_setting(SETTING), 2)
		ProjectSettings.set_setting(SETTING, _max_threads)
