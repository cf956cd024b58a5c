"""Makes the models, the sky and the sounds of the demo `skirmish`: python -m jostle.assets.make_skirmish"""
