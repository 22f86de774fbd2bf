extends NsTest
## Whatever a script does, there is no crash, no panic, no leak and no transform that is not finite.

const Barrage := preload("barrage.gd")
const Playground := preload("playground.gd")


func _exit_tree():
	Barrage.typed_callers.clear()
	Playground.scripts.clear()


func _init():
	time_limit = INF


func test_the_playground_has_every_class_and_runs_every_callback_of_an_offline_game():
	var playground: Playground = add(Playground.new())
	var heard := record(playground.heard)
	await _play(playground, Playground.LENGTH)
	var called := heard.map(func(it): return it[0])
	check_eq(Barrage.classes().filter(func(title): return title not in playground.cast), [])
	check_eq(_callbacks(playground).filter(func(it): return it not in called), [])


func test_outside_the_tree():
	tolerate_errors()
	for title in Barrage.classes().filter(ClassDB.can_instantiate):
		var playground := Playground.new()
		_attack(playground.cast[title], playground)
		await _play(add(playground), 3)
		_check_and_free(playground, title)


func test_inside_the_tree():
	tolerate_errors()
	for title in Barrage.classes():
		var playground: Playground = add(Playground.new())
		await _play(playground, 8)
		_attack(playground.cast[title], playground)
		await _play(playground, 8)
		_check_and_free(playground, title)


func test_every_value_that_is_accepted_can_be_simulated():
	tolerate_errors()
	for title in Barrage.classes():
		for property in Barrage.properties_of(title):
			if property.type != TYPE_BOOL:
				await _simulate_each_value(title, property)


func test_from_inside_each_callback():
	tolerate_errors()
	await _in_each_callback(
		func(playground, source):
			for each in _kin_of(source, playground):
				_attack(each, playground)
	)


func test_freeing_nodes_in_each_callback():
	tolerate_errors()
	await _in_each_callback(_upset.bind(_try_to_free))


func test_removing_nodes_in_each_callback():
	tolerate_errors()
	var remove := func(node, _root):
		node.get_parent().remove_child(node)
		node.queue_free()
	await _in_each_callback(_upset.bind(remove))


func test_reparenting_nodes_in_each_callback():
	tolerate_errors()
	await _in_each_callback(_upset.bind(func(node, root): node.reparent(root.get_child(0))))


func test_duplicating_nodes_in_each_callback():
	tolerate_errors()
	await _in_each_callback(_upset.bind(func(node, root): root.add_child(node.duplicate())))


func _play(playground: Playground, count: int, is_over := func(): return false):
	for tick in count:
		playground.act(tick)
		await ticks(1)
		if is_over.call():
			return


func _attack(target, playground: Playground):
	Barrage.call_statics()
	if is_instance_valid(target):
		check(Barrage.set_properties(target, playground.props()))
	if is_instance_valid(target):
		check(Barrage.call_methods(target, playground.props()))


func _simulate_each_value(title: StringName, property: Dictionary):
	var playground: Playground = add(Playground.new())
	await _play(playground, 2 if ClassDB.can_instantiate(title) else 8)
	var target = playground.cast[title]
	var extremes: Array = Array(property.hint_string.split(",")).slice(0, 2).map(str_to_var)
	var values := Barrage.values_of(property.type, playground.props())
	for value in values + (extremes if property.hint == PROPERTY_HINT_RANGE else []):
		var before = target.get(property.name)
		target.set(property.name, value)
		if not is_same(target.get(property.name), before):
			playground.cast.KCC.set_input_direction(Vector3.RIGHT)
			await ticks(3)
	_check_and_free(playground, "%s.%s" % [title, property.name])


## One vehicle module's hooks stand for those of all, which one macro declares.
func _callbacks(playground: Playground) -> Array:
	var is_wanted := func(what: String):
		var title := what.get_slice(".", 0)
		var is_module := (
			title.begins_with("NsVehicle") and ClassDB.is_parent_class(title, "Resource")
		)
		var is_online := title == "NsNetwork" or what.ends_with("server_request")
		return not is_online and (not is_module or title == "NsVehicleAerodynamics")
	return playground.callbacks().filter(is_wanted)


func _in_each_callback(act: Callable):
	var sample := Playground.new()
	var callbacks := _callbacks(sample)
	sample.free()
	for callback in callbacks:
		var playground: Playground = add(Playground.new())
		var done := []
		playground.heard.connect(
			func(what, source):
				if what == callback and done.is_empty():
					done.append(true)
					act.call(playground, source)
		)
		await _play(playground, Playground.LENGTH, func(): return not done.is_empty())
		await ticks(3)
		check(done, callback + " came")
		_check_and_free(playground, callback)


## What a callback of `source` has in hand: the source, and the nodes and handles of its system.
func _kin_of(source: Object, playground: Playground) -> Array:
	var kin := [source]
	for title: String in playground.cast:
		var is_kin := title.left(3) == source.get_class().left(3)
		var each = playground.cast[title]
		if is_kin and is_instance_valid(each) and each != source and each is not Resource:
			kin.append(each)
	return kin


func _upset(playground: Playground, source: Object, how: Callable):
	var nodes := _kin_of(source, playground).filter(func(it): return it is Node)
	nodes.reverse()
	for node in nodes:
		if is_instance_valid(node) and node.is_inside_tree():
			how.call(node, playground)


# The engine refuses to free a node that is emitting or being called.
func _try_to_free(node: Node, _root: Node):
	node.free()


func _check_and_free(playground: Playground, case: String):
	var is_lost := func(node: Node3D): return not node.global_transform.is_finite()
	check_eq(playground.find_children("", "Node3D", true, false).filter(is_lost), [], case)
	playground.free()
