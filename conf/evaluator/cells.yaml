# RMSE and AUC-PR on a seeded tenth of all cells, the false ones included.
name: cells
split: test
