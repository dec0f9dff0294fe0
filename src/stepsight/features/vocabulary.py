"""Things that guides show. OWL-ViT has no objectness score, so a box ranks by the best of these names."""

_KITCHEN = """bowl, plate, pan, pot, baking tray, cutting board, knife, spoon, fork, whisk, spatula, cup, glass, jar,
bottle, lid, oven, blender, rolling pin, food, dough, flour, egg, butter, cheese, meat, chicken, fish, bread, cake,
cookie, pasta, rice, soup, sauce, vegetable, onion, garlic, tomato, potato, carrot, herbs, mushroom, fruit, lemon,
apple, berries, nuts, chocolate"""
_WORKSHOP = """hand, finger, screwdriver, hex key, pliers, tweezers, wrench, hammer, drill, saw, clamp, soldering iron,
scissors, ruler, pencil, brush, glue, tape, screw, nut, washer, spring, bearing, gear, pulley, belt, rod, tube,
bracket, frame, panel, plastic part, metal part, piece of wood, wheel, motor, fan, magnet, knob, handle, hole"""
_ELECTRONICS = """circuit board, microchip, resistor, capacitor, diode, led, switch, button, keyboard, keycap, socket,
connector, pin header, usb port, cable, wire, battery, screen, sensor, speaker, camera, phone, laptop, robot, case"""
_CRAFT = """fabric, garment, sleeve, pocket, collar, seam, zipper, ribbon, thread, needle, pin, yarn, sewing machine,
iron, leather, paper, cardboard, box, bag, label, toy, plant, flower, person"""

VOCABULARY = tuple(name.strip() for group in (_KITCHEN, _WORKSHOP, _ELECTRONICS, _CRAFT) for name in group.split(","))
