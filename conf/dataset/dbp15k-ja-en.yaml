# kgx train dataset=dbp15k-ja-en
# Japanese and English DBpedia (Sun, Hu and Li, 2017).
name: dbp15k-ja-en
task: alignment
folder: dbp15k/ja_en
download:
  url: https://raw.githubusercontent.com/1049451037/GCN-Align/4fc90c438e5a609b96df03daff170fbcf03fde94/data/ja_en
  files:
    ent_ids_1: md5:596274675419973337f731ba11b669dd
    ent_ids_2: md5:671e6533c6a3e22de0ab0d4be6803ae1
    triples_1: md5:7cf001b46af77b298f3ab18718daa061
    triples_2: md5:0d1366f2254d49bb95e6a3888f72400b
    ref_ent_ids: md5:9fe4e5eb7141595355acdffd626ff192
    translated_ent_name/dbp_ja_en.json: md5:6b1960e80ec2a2659be2d646d652beab
  elsewhere:
    translated_ent_name/dbp_ja_en.json: https://raw.githubusercontent.com/MaoXinn/LightEA/dd8e2a3304c1da6c09c31a512bd455d6c24b1417/translated_ent_name/dbp_ja_en.json
