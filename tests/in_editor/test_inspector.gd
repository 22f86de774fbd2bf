@tool
extends "rig.gd"

const Relevance := preload("res://addons/ns_gameplay/editor/relevance.gd")


func test_a_mode_shows_its_own_settings_and_keeps_the_others():
	await open_level([lever()])
	var action := first("NsInteractionAction")
	await select(action)
	await edit(action, "mash_count", 3)
	check("duration" in rows_of(action) and "mash_count" not in rows_of(action))
	await edit(action, "trigger", NsInteractionAction.TRIGGER_MASH)
	check("mash_count" in rows_of(action) and "tap_action" not in rows_of(action))
	await press(KEY_Z)
	check("mash_count" not in rows_of(action))
	check_eq(saved().find_child(action.name).mash_count, 3)


func test_each_rule_hides_and_shows_settings_that_exist():
	for kind in Relevance.RULES:
		var names := Api.settings(kind).map(func(row): return row.name)
		for rule in Relevance.RULES[kind]:
			var object: Object = ClassDB.instantiate(kind)
			if object is Node:
				add(object)
			object.set(rule[0], rule[1][0])
			EditorInterface.inspect_object(object, "", true)
			await frames(2)
			check(rule[0] in names, rule[0])
			for setting in rule[2]:
				check(setting in rows_of(object), "%s.%s" % [kind, setting])
			EditorInterface.inspect_object(null)


func test_every_number_has_a_range_or_choices():
	var unbounded := ["priority", "controller_peer", "seed"]
	for kind in Api.classes():
		for row in Api.settings(kind):
			if row.type in [TYPE_INT, TYPE_FLOAT] and row.name not in unbounded:
				check(row.hint != PROPERTY_HINT_NONE, "%s.%s" % [kind, row.name])


func test_lengths_times_speeds_and_angles_show_their_units():
	var measured := RegEx.create_from_string(
		"(^|_)(time|delay|distance|radius|height|width|speed|angle|mass|torque|interval|duration)$"
	)
	# Three are shares of something else. The last two are in metres or in radians, by the motion.
	var plain := [
		"NsInteractionAction.helper_speed",
		"NsCarrier.hold_height",
		"NsPlayback.speed",
		"NsMechanism.speed",
		"NsVehicleArticulated.speed",
	]
	for kind in Api.classes():
		for row in Api.settings(kind):
			var title := "%s.%s" % [kind, row.name]
			if row.type == TYPE_FLOAT and measured.search(row.name) and title not in plain:
				check("suffix:" in row.hint_string, title)


## The inspector's rows for `object`, by their properties.
func rows_of(object: Object) -> Dictionary:
	var rows := {}
	for row in EditorInterface.get_inspector().find_children("*", "EditorProperty", true, false):
		if row.get_edited_object() == object and not row.is_queued_for_deletion():
			rows[String(row.get_edited_property())] = row
	return rows
