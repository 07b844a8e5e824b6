# Removes a folder once its input ends, and those who wrote there have been killed.
PATH=/usr/bin:/bin:$PATH
read -r _
sleep 1
rm -rf -- "$1"
