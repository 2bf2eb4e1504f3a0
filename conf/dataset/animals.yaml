# kgx train dataset=animals
# 50 animals by 85 features (Osherson et al., 1991; made binary by Kemp et al., 2006).
name: animals
task: clustering
download:
  url: https://raw.githubusercontent.com/probcomp/hierarchical-irm/a11d2b852b708ca203cf6a5b9dfccae634ccb6ab/examples/datasets
  files:
    50animalbindat.csv: md5:ee47b3860e8a7d5a4113635261bf510f
