## Sets every property and calls every method of one of the addon's objects with hostile values.
##
## It finds classes and members in [ClassDB], so it covers those that are added later.

const FLOATS := [NAN, INF, -INF, 0.0, -1.0, 1e30, 1e-30]
const INTEGERS := [0, -1, 2, 1 << 31, 9223372036854775807, -9223372036854775807]
## The hook that shows that a panic fails a run, and the classes that scripts cannot name.
const LEFT_OUT := [&"NsTestPanic", &"NsTestProbe", &"NsFiles", &"NsStepper", &"NsTransport"]

## For each class, a script that calls its methods as typed GDScript does, which is another way
## into the library than [method Object.callv].
static var typed_callers := {}


## The classes that have objects.
static func classes() -> Array:
	return _all_classes().filter(func(title): return not _is_static(title))


## Calls the methods of the classes that have none.
static func call_statics():
	for title in _all_classes().filter(_is_static):
		for method in ClassDB.class_get_method_list(title, true):
			for arguments in _argument_lists(method.args, []):
				ClassDB.callv("class_call_static", [title, method.name] + arguments)


static func _is_static(title: StringName) -> bool:
	var is_static := func(method): return method.flags & METHOD_FLAG_STATIC
	var methods := ClassDB.class_get_method_list(title, true)
	return not ClassDB.can_instantiate(title) and methods.all(is_static)


static func _all_classes() -> Array:
	var is_ours := func(title: StringName):
		return ClassDB.class_get_api_type(title) == ClassDB.API_EXTENSION and title not in LEFT_OUT
	return Array(ClassDB.get_class_list()).filter(is_ours)


static func properties_of(title: StringName) -> Array:
	var all := ClassDB.class_get_property_list(title, true)
	return all.filter(func(it): return ClassDB.class_get_property_setter(title, it.name))


## Hostile values of a type. `objects` are the living ones to try.
static func values_of(type: int, objects: Array) -> Array:
	match type:
		TYPE_NIL:
			return [null, NAN, -1, "x", Vector3.INF, [null, NAN], {NAN: null}, _freed()] + objects
		TYPE_BOOL:
			return [false, true]
		TYPE_INT:
			return INTEGERS
		TYPE_FLOAT:
			return FLOATS
		TYPE_VECTOR2:
			return FLOATS.map(func(it): return Vector2.ONE * it)
		TYPE_VECTOR3:
			return FLOATS.map(func(it): return Vector3.ONE * it)
		TYPE_TRANSFORM3D:
			return FLOATS.map(func(it): return Transform3D(Basis() * it, Vector3.ONE * it))
		TYPE_STRING, TYPE_STRING_NAME, TYPE_NODE_PATH:
			return ["", "..", "%s é/:"].map(type_convert.bind(type))
		TYPE_OBJECT:
			return [null, _freed()] + objects
		TYPE_CALLABLE:
			return [Callable(), func(): pass, func(..._all): return NAN]
		TYPE_DICTIONARY:
			return [{}, {null: NAN, "kind": [], 1: _freed()}]
		TYPE_ARRAY:
			return [[], [null, NAN, _freed()], objects + objects]
	return [[], [0], [1, 255, 255, 255, 255, 255]].map(type_convert.bind(type))


## Every call, with each argument in turn hostile and the rest plain. It ends if `target` is freed.
## Returns true, unless a script error has cut it short.
static func call_methods(target: Object, objects: Array) -> bool:
	var title := target.get_class()
	var typed := _typed_caller(title)
	for method in ClassDB.class_get_method_list(title, true):
		if method.flags & METHOD_FLAG_VIRTUAL:
			continue
		for arguments in _argument_lists(method.args, objects):
			if is_instance_valid(target):
				_try_call(target, method.name, arguments)
			# GDScript leaks the arguments of a call that it refuses.
			if is_instance_valid(target) and not arguments.any(_is_refused):
				_try_call(typed, "try_" + method.name, [target] + arguments)
		if is_instance_valid(target) and typed.has_method("try_freed_" + method.name):
			var plain: Array = _argument_lists(method.args, objects)[0]
			_try_call(typed, "try_freed_" + method.name, [target] + plain)
	return typed != null


## Sets each property to each value, and back. Returns true, as above.
static func set_properties(target: Object, objects: Array) -> bool:
	for property in properties_of(target.get_class()):
		var before = target.get(property.name) if is_instance_valid(target) else null
		for value in values_of(property.type, objects) + ["wrong", null, before]:
			if is_instance_valid(target):
				target.set(property.name, value)
	return true


# A refused call ends the function that made it, so each has one of its own.
static func _try_call(target: Object, method: StringName, arguments: Array):
	target.callv(method, arguments)


static func _is_refused(value) -> bool:
	return (
		typeof(value) == TYPE_COLOR or typeof(value) == TYPE_OBJECT and not is_instance_valid(value)
	)


static func _argument_lists(parameters: Array, objects: Array) -> Array:
	var fitting := func(parameter: Dictionary):
		var title: StringName = parameter["class_name"]
		return objects.filter(
			func(it): return is_instance_valid(it) and (not title or it.is_class(title))
		)
	var plain := parameters.map(
		func(it): return fitting.call(it).pop_back() if it.type == TYPE_OBJECT else _plain(it.type)
	)
	var lists := [plain]
	for at in parameters.size():
		for value in values_of(parameters[at].type, fitting.call(parameters[at])) + [Color.RED]:
			lists.append(plain.duplicate())
			lists[-1][at] = value
	return lists


static func _plain(type: int):
	# A string may be taken for a path to save at.
	var plain := {TYPE_FLOAT: 0.02, TYPE_VECTOR3: Vector3.UP, TYPE_STRING: "user://plain"}
	return plain.get(type, type_convert(null, type))


static func _freed():
	var node := Node3D.new()
	node.free()
	return node


static func _typed_caller(title: StringName) -> Object:
	if title not in typed_callers:
		var source := ""
		for method in ClassDB.class_get_method_list(title, true):
			if not method.flags & METHOD_FLAG_VIRTUAL:
				source += _wrappers(title, method)
		var script := GDScript.new()
		script.source_code = source
		typed_callers[title] = script if script.reload() == OK else null
	return typed_callers[title].new()


## A function that calls `method`, and one that frees a node in a typed variable first.
static func _wrappers(title: StringName, method: Dictionary) -> String:
	var names := range(method.args.size()).map(func(at): return "a%d" % at)
	var declared := ["it: " + title]
	var freeing := ""
	for at in names.size():
		var kind: StringName = method.args[at]["class_name"]
		declared.append(names[at] + _annotation(method.args[at]))
		if ClassDB.class_exists(kind) and ClassDB.is_parent_class(kind, &"Node"):
			freeing += "{0} = {1}.new(); {0}.free(); ".format([names[at], kind])
	var head := "%s(%s): " % [method.name, ", ".join(declared)]
	var body := "it.%s(%s)\n" % [method.name, ", ".join(names)]
	var source := "func try_" + head + body
	# The engine hands a setter that is called by name a dangling pointer, as it does its own.
	for property in properties_of(title):
		if ClassDB.class_get_property_setter(title, property.name) == method.name:
			body = "it.%s = a0\n" % property.name
	return source + ("func try_freed_" + head + freeing + body if freeing else "")


static func _annotation(parameter: Dictionary) -> String:
	match parameter.type:
		TYPE_NIL, TYPE_ARRAY:
			return ""
		TYPE_OBJECT:
			return ": " + parameter["class_name"]
	return ": " + type_string(parameter.type)
